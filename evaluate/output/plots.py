"""Pictures of tournaments and evolution. Matplotlib loads only with this module."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hagglegym.envs.core.records import Array

MAX_ANNOTATED = 35
MAX_INCHES = 40
MAX_NAMED = 12
names_stay_text = matplotlib.rc_context({"text.parse_math": False})


@names_stay_text
def draw_payoffs(title: str, names: list[str], payoffs: Array, path: Path) -> None:
    side = min(MAX_INCHES, 3.5 + 0.3 * len(names))
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(payoffs, cmap="viridis")
    axes.set_xticks(range(len(names)), names, rotation=60, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.set(title=title)
    if len(names) <= MAX_ANNOTATED:
        bright = 0.4 * np.nanmin(payoffs) + 0.6 * np.nanmax(payoffs)
        decimals = 0 if np.nanmax(abs(payoffs)) >= 10 else 1 if np.nanmax(abs(payoffs)) > 1 else 2
        for row, column in np.argwhere(~np.isnan(payoffs)):
            value = payoffs[row, column]
            colour = "black" if value > bright else "white"
            axes.text(column, row, f"{value:.{decimals}f}", ha="center", va="center", size=7, color=colour)
    figure.colorbar(image, shrink=0.6)
    figure.savefig(path, dpi=110)


@names_stay_text
def draw_shares(title: str, names: list[str], shares: list[list[float]], path: Path) -> None:
    """The policies that mattered most are named, and the rest share one band."""
    histories = np.transpose(shares)
    order = np.argsort(-histories.sum(axis=1), kind="stable")
    bands, labels = list(histories[order[:MAX_NAMED]]), [names[i] for i in order[:MAX_NAMED]]
    colours = [matplotlib.colormaps["tab20"](2 * i % 20 + i // 10) for i in range(len(bands))]
    if len(rest := order[MAX_NAMED:]):
        bands, labels = [*bands, histories[rest].sum(axis=0)], [*labels, f"{len(rest)} others"]
        colours.append((0.88, 0.88, 0.88, 1.0))
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    areas = axes.stackplot(range(histories.shape[1]), bands, colors=colours, edgecolor="white", linewidth=0.3)
    axes.set(title=title, xlabel="generation", ylabel="share", ylim=(0, 1))
    axes.margins(x=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(areas[::-1], labels[::-1], loc="outside right center", frameon=False)
    figure.savefig(path, dpi=130)
