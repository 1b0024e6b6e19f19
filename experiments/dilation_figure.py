"""Figure 13: scores against the set of dilation rates, and how far each rate reaches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.comparison import HEADINGS
from experiments.records import Result
from pmfr.plots import PALETTE

_CURVE: dict[str, Any] = {"color": PALETTE.split()[0], "marker": "o", "ms": 5}
_SHUFFLED: dict[str, Any] = {"color": PALETTE.split()[1], "marker": "o", "ms": 5, "mfc": "white", "ls": ":"}


def receptive_field(rates: Sequence[int]) -> int:
    """In points. The branches are parallel and have three taps, so the widest sets it."""
    return 2 * max(rates) + 1


def dilation_figure(
    sets: Sequence[Sequence[int]],
    curve: Sequence[Result],
    shuffled: Sequence[Result],
    paper: Sequence[dict[str, float]],
    metrics: Sequence[str],
) -> Figure:
    figure = Figure((max(13, 7 + len(sets)), 7), layout="constrained")
    grid = figure.add_gridspec(len(metrics), 2, width_ratios=[max(4, len(sets)), 3])
    names = [",".join(map(str, rates)) for rates in sets]
    for row, metric in enumerate(metrics):
        scores = figure.add_subplot(grid[row, 0])
        _draw_scores(scores, metric, curve, shuffled)
        # In words, because on an axis that also held a score from other data the sets would look level.
        stated = [f"{each[metric]:.2f} with {name}" for name, each in zip(names, paper, strict=True) if each]
        if stated:
            scores.set_title(f"published, on the paper's data: {stated[0]}", loc="right", fontsize=9)
    scores.set_xticklabels([f"{name}\n{receptive_field(each)} points" for name, each in zip(names, sets, strict=True)])
    scores.tick_params(axis="x", labelsize=8)
    scores.set_xlabel("dilation rates, and their receptive field")
    reach = figure.add_subplot(grid[:, 1])
    _draw_reach(reach, curve, "curve order", _CURVE)
    _draw_reach(reach, shuffled, "shuffled (one seed)", _SHUFFLED)
    reach.set_xscale("log", base=2)
    reach.xaxis.set_major_formatter("{x:g}")
    reach.set(xlabel="dilation rate", ylabel="distance between taps (m): median and quartiles", ylim=(0, None))
    reach.legend(frameon=False)
    return figure


def _draw_scores(axes: Axes, metric: str, curve: Sequence[Result], shuffled: Sequence[Result]) -> None:
    places = np.arange(len(curve))
    for results, style in ((curve, _CURVE), (shuffled, _SHUFFLED)):
        means = [result.mean(metric) for result in results]
        values, spreads = np.array([each.value for each in means], float), [each.spread or 0 for each in means]
        axes.errorbar(places, values, spreads, **style)
    axes.set(xticks=places, xticklabels=[], xlim=(-0.5, len(curve) - 0.5), ylabel=f"{HEADINGS[metric]} (%)")
    axes.margins(y=0.15)


def _draw_reach(axes: Axes, results: Sequence[Result], label: str, style: dict[str, Any]) -> None:
    reach = {int(rate): each for result in results for rate, each in result.records[0]["reach"].items()}
    low, median, high = np.reshape([reach[rate] for rate in sorted(reach)], (-1, 3)).T
    axes.plot(sorted(reach), median, label=label, **style)
    axes.fill_between(sorted(reach), low, high, color=style["color"], alpha=0.15, linewidth=0)
