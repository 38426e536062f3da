"""Figures for papers and pages. Matplotlib loads only with this module."""

import io
import re
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from hagglegym.envs.core.records import Array

Curve = Sequence[tuple[int, float]]

# Names stay text and are never read as formulas. Publishers refuse the Type 3 fonts that are the default.
styled = matplotlib.rc_context(
    {
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "hagglegym",
        "pdf.fonttype": 42,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
)
LINE_STYLES = ("-", "--", ":", "-.")
MAX_ANNOTATED = 35
MAX_INCHES = 40
MAX_NAMED = 12


def _canvas(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots()


@styled
def draw_ranking(measure: str, names: Sequence[str], bars: Sequence[tuple[float, float, float]]) -> Figure:
    labels = [textwrap.fill(name, 32, break_on_hyphens=False) for name in names]
    lines = 1 + max(label.count("\n") for label in labels)
    figure, axes = _canvas(6.5, 0.8 + len(names) * (0.15 + 0.17 * lines))
    means, lows, highs = np.transpose(bars)
    places = range(len(names))
    axes.hlines(places, lows, highs, linewidth=2)
    axes.plot(means, places, "o")
    axes.set_yticks(places, labels)
    axes.set(xlabel=f"{measure}, with 95% intervals", ylim=(len(names) - 0.5, -0.5))
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.locator_params(axis="x", nbins=5)
    return figure


def aligned(curves: Sequence[Curve]) -> tuple[Array, Array]:
    """The steps that all the curves span, and each one's values there as `[seed, step]`."""
    first = max(curve[0][0] for curve in curves)
    last = min(curve[-1][0] for curve in curves)
    steps = np.unique([step for curve in curves for step, _ in curve if first <= step <= last])
    return steps, np.array([np.interp(steps, *np.transpose(curve)) for curve in curves])


@styled
def draw_curves(metric: str, curves: Mapping[str, Sequence[Curve]]) -> Figure:
    """A line for each method's mean, in a band from its lowest seed to its highest."""
    labels = [
        textwrap.fill(f"{name} ({len(seeds)} seeds)" if len(seeds) > 1 else name, 70) for name, seeds in curves.items()
    ]
    figure, axes = _canvas(6.5, 3.4 + 0.22 * sum(1 + label.count("\n") for label in labels))
    lines = []
    for place, (steps, values) in enumerate(map(aligned, curves.values())):
        style = LINE_STYLES[place // 10 % len(LINE_STYLES)]
        lines += axes.plot(steps, values.mean(axis=0), color=f"C{place}", linestyle=style, marker=".")
        axes.fill_between(steps, values.min(axis=0), values.max(axis=0), color=f"C{place}", alpha=0.2, linewidth=0)
    axes.set(xlabel="decisions", ylabel=metric)
    axes.ticklabel_format(axis="y", style="plain", useOffset=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.legend(lines, labels, loc="outside lower left", frameon=False)
    return figure


@styled
def draw_payoffs(title: str, names: list[str], payoffs: Array, path: Path) -> None:
    side = min(MAX_INCHES, 3.5 + 0.3 * len(names))
    figure, axes = _canvas(side + 1, side)
    image = axes.imshow(payoffs, cmap="viridis")
    axes.set_xticks(range(len(names)), names, rotation=60, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.set(title=title)
    if len(names) <= MAX_ANNOTATED:
        bright = 0.4 * np.nanmin(payoffs) + 0.6 * np.nanmax(payoffs)
        largest = np.nanmax(abs(payoffs))
        decimals = 0 if largest >= 10 else 1 if largest > 1 else 2
        for row, column in np.argwhere(~np.isnan(payoffs)):
            value = payoffs[row, column]
            colour = "black" if value > bright else "white"
            axes.text(column, row, f"{value:.{decimals}f}", ha="center", va="center", size=7, color=colour)
    figure.colorbar(image, shrink=0.6)
    figure.savefig(path, dpi=110)


@styled
def draw_shares(title: str, names: list[str], shares: list[list[float]], path: Path) -> None:
    """The policies that mattered most are named, and the rest share one band."""
    histories = np.transpose(shares)
    named, rest = np.split(np.argsort(-histories.sum(axis=1), kind="stable"), [MAX_NAMED])
    bands = list(histories[named])
    labels = [names[entrant] for entrant in named]
    colours = [matplotlib.colormaps["tab20"](2 * place % 20 + place // 10) for place in range(len(named))]
    if len(rest):
        bands.append(histories[rest].sum(axis=0))
        labels.append(f"{len(rest)} others")
        colours.append((0.88, 0.88, 0.88, 1.0))
    figure, axes = _canvas(8, 4)
    areas = axes.stackplot(range(len(shares)), bands, colors=colours, edgecolor="white", linewidth=0.3)
    axes.set(title=title, xlabel="generation", ylabel="share", ylim=(0, 1))
    axes.margins(x=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(areas[::-1], labels[::-1], loc="outside right center", frameon=False)
    figure.savefig(path, dpi=130)


@styled
def _svg(figure: Figure) -> str:
    out = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # its viewer finds the fonts
        figure.savefig(out, format="svg", metadata={"Date": None})
    return out.getvalue()


@styled
def save_for_papers(figure: Figure, folder: Path, name: str) -> None:
    (folder / f"{name}.svg").write_text(_svg(figure), encoding="utf-8")
    figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})


def inline(figure: Figure) -> str:
    """For an HTML page, which needs no namespaces."""
    svg = re.sub(r"<metadata>.*?</metadata>", "", _svg(figure), count=1, flags=re.S)
    return f"<figure>{re.sub(r' xmlns[:a-z]*=[^ >]+', '', svg[svg.index('<svg') :], count=2)}</figure>"
