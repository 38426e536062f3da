"""The learning-curve picture."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from hagglegym.baselines.runs.folder import Run
from hagglegym.evaluate.report.evaluation import Evaluation


def draw_curve(run: Run, evaluation: Evaluation, path: Path) -> None:
    """The policy's progress, against the band in which the baselines of the closing comparison lie."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    steps, scores = zip(*run.curve, strict=True)
    axes.plot(steps, scores, marker=".", color="tab:blue", label="policy, on the selection deals")
    axes.plot(run.chosen_step, dict(run.curve)[run.chosen_step], "*", color="tab:blue", markersize=14, label="kept")
    if rivals := evaluation.results[1:]:
        worst, best = rivals[0], rivals[-1]
        axes.axhline(best.mean, color="tab:orange", linestyle="--", label=f"{best.policy}, the best baseline compared")
        axes.axhspan(worst.mean, best.mean, color="tab:orange", alpha=0.12, linewidth=0, label="the others")
    axes.set(title=f"{run.game}, seed {run.seed}", xlabel="decisions", ylabel=evaluation.metric)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=130)
