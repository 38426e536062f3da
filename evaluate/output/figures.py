"""An evaluation's figures, for papers and for its report. Matplotlib loads only with this module."""

import io
import re
import textwrap
import warnings
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from hagglegym.envs.core.records import Array

Curve = Sequence[tuple[int, float]]

# Names stay text and are never read as formulas. Publishers refuse the Type 3 fonts that are the default.
styled = matplotlib.rc_context(
    {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "hagglegym", "pdf.fonttype": 42}
)
LINE_STYLES = ("-", "--", ":", "-.")


@styled
def draw_ranking(measure: str, names: Sequence[str], bars: Sequence[tuple[float, float, float]]) -> Figure:
    labels = [textwrap.fill(name, 32, break_on_hyphens=False) for name in names]
    lines = 1 + max(label.count("\n") for label in labels)
    figure = Figure(figsize=(6.5, 0.8 + len(names) * (0.15 + 0.17 * lines)), layout="constrained")
    axes, (means, lows, highs), places = figure.subplots(), np.transpose(bars), np.arange(len(names))
    axes.hlines(places, lows, highs, linewidth=2)
    axes.plot(means, places, "o")
    axes.set_yticks(places, labels)
    axes.set(xlabel=f"{measure}, with 95% intervals", ylim=(len(names) - 0.5, -0.5))
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.locator_params(axis="x", nbins=5)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def over_seeds(curves: Sequence[Curve]) -> tuple[Array, Array]:
    """The steps that all the curves span, and each one's values there as `[seed, step]`."""
    arrays = [np.array(curve, float) for curve in curves]
    steps = np.unique(np.concatenate([array[:, 0] for array in arrays]))
    first, last = max(array[0, 0] for array in arrays), min(array[-1, 0] for array in arrays)
    steps = steps[(first <= steps) & (steps <= last)]
    return steps, np.array([np.interp(steps, array[:, 0], array[:, 1]) for array in arrays])


@styled
def draw_curves(metric: str, curves: Mapping[str, Sequence[Curve]]) -> Figure:
    """A line for each method's mean, in a band from its lowest seed to its highest."""
    labels = [
        textwrap.fill(name + (f" ({len(seeds)} seeds)" if len(seeds) > 1 else ""), 70) for name, seeds in curves.items()
    ]
    figure = Figure(figsize=(6.5, 3.4 + 0.22 * sum(1 + label.count("\n") for label in labels)), layout="constrained")
    axes, lines = figure.subplots(), []
    for place, seeds in enumerate(curves.values()):
        (steps, values), colour = over_seeds(seeds), f"C{place % 10}"
        style = LINE_STYLES[place // 10 % len(LINE_STYLES)]
        lines += axes.plot(steps, values.mean(axis=0), color=colour, linestyle=style, marker=".")
        axes.fill_between(steps, values.min(axis=0), values.max(axis=0), color=colour, alpha=0.2, linewidth=0)
    axes.set(xlabel="decisions", ylabel=metric)
    axes.ticklabel_format(axis="y", style="plain", useOffset=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(lines, labels, loc="outside lower left", frameon=False)
    return figure


@styled
def encoded(figure: Figure, kind: str) -> bytes:
    """As "svg" or "pdf"."""
    out = io.BytesIO()
    with warnings.catch_warnings():
        if kind == "svg":  # its viewer finds the fonts
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(out, format=kind, metadata={"Date" if kind == "svg" else "CreationDate": None})
    return out.getvalue()


def inline(figure: Figure) -> str:
    """For an HTML page, which needs no namespaces."""
    svg = re.sub(r"<metadata>.*?</metadata>", "", encoded(figure, "svg").decode(), count=1, flags=re.S)
    return f"<figure>{re.sub(r' xmlns[:a-z]*=[^ >]+', '', svg[svg.index('<svg') :], count=2)}</figure>"
