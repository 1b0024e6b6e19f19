"""Validation scores during training, with one panel for each group of runs."""

from matplotlib.figure import Figure

from experiments.records import Result
from pmfr.plots import PALETTE, plain


def curve_figure(panels: dict[str, dict[str, Result]], score: str) -> Figure:
    """One line for each seed."""
    figure = Figure((max(9, 4.6 * len(panels)), 4.8), layout="constrained")
    (row,) = figure.subplots(1, len(panels), sharey=True, squeeze=False)
    for axes, (title, results) in zip(row, panels.items(), strict=True):
        for (name, result), colour in zip(results.items(), PALETTE.split(), strict=False):
            for seed, (steps, scores) in enumerate(result.curves()):
                axes.plot(100 * steps / steps[-1], scores, color=colour, lw=1.2, label=None if seed else plain(name))
        axes.set(title=title, xlabel="share of the run (%)", ylabel=f"validation {score} (%)")
        axes.legend(frameon=False, fontsize=8, loc="lower right")
    return figure
