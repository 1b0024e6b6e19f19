"""Pictures of labelled clouds and of training, in colours that colour-blind readers can tell apart."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from data_prep.classes import IGNORED, ClassTable
from data_prep.files import atomic

# Okabe and Ito's colours, then Paul Tol's muted ones.
PALETTE = "#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #56B4E9 #000000 #882255 #F0E442 #332288 #999933 #44AA99 #661100"
OUTSIDE_MEANS, UNLABELLED, CORRECT, WRONG = "#A0A0A0", "#E4DED0", "#D0D0D0", "#CC0000"
MOST_DRAWN = 250_000


def class_colours(classes: ClassTable) -> np.ndarray:
    """RGBA for every class index, IGNORED included."""
    colours = np.tile(to_rgba(UNLABELLED), (IGNORED + 1, 1))
    counted = [index for index, each in enumerate(classes) if each.in_means]
    colours[: len(classes)] = to_rgba(OUTSIDE_MEANS)
    palette = to_rgba_array(PALETTE.split())
    few = len(counted) <= len(palette)
    colours[counted] = palette[: len(counted)] if few else colormaps["turbo"](np.linspace(0, 1, len(counted)))
    return colours


def error_marks(truth: np.ndarray, prediction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Marks and their colours, for `draw`."""
    return np.where(truth == IGNORED, 2, truth != prediction), to_rgba_array([CORRECT, WRONG, UNLABELLED])


def along_the_scene(xyz: np.ndarray) -> np.ndarray:
    """Coordinates along and across the cloud's long direction from its middle, and up from its lowest points."""
    flat = xyz[:, :2] - np.median(xyz[:, :2], 0)
    near = flat[np.hypot(*flat.T) <= np.quantile(np.hypot(*flat.T), 0.99)]
    along = np.linalg.eigh(near.T @ near)[1][:, 1]
    return np.c_[flat @ along, flat @ [-along[1], along[0]], xyz[:, 2] - np.quantile(xyz[:, 2], 0.001)]


def draw(axes: Axes, xy: np.ndarray, marks: np.ndarray, colours: np.ndarray, size: float | None = None) -> None:
    """Scatter points in `colours[marks]`. Common marks are thinned and go underneath, so that wires stay visible."""
    counts = np.bincount(marks)
    order = np.random.default_rng(0).permutation(len(marks))
    share = np.minimum(1, MOST_DRAWN / np.count_nonzero(counts) / np.maximum(counts, 1))
    order = order[np.arange(len(order)) < share[marks[order]] * len(order)]
    for mark in np.argsort(-counts)[: np.count_nonzero(counts)]:
        dot = size or float(np.clip(150 / np.sqrt(len(order)), 0.8, 4))
        axes.plot(*xy[order[marks[order] == mark]].T, ".", color=colours[mark], ms=dot * 1.6, mew=0, rasterized=True)
    axes.tick_params(labelsize=8)


def plain(text: str) -> str:
    """Matplotlib reads what stands between dollar signs as a formula."""
    return text.replace("$", r"\$")


def add_legend(figure: Figure, classes: ClassTable, errors: bool, ignored: bool = False) -> None:
    entries: list[tuple[str, Any]] = list(zip(classes.names, class_colours(classes), strict=False))
    entries += [("ignored", UNLABELLED)] * ignored + [("correct", CORRECT), ("wrong", WRONG)] * errors
    handles = [Line2D([], [], marker="o", linestyle="", color=colour) for _, colour in entries]
    columns = min(len(entries), int(figure.get_figwidth() / 1.9))
    figure.legend(
        handles, [plain(name) for name, _ in entries], loc="outside lower center", ncols=columns, frameon=False
    )


def cloud_figure(
    xyz: np.ndarray, title: str, layers: dict[str, np.ndarray], classes: ClassTable | None, rgb: np.ndarray | None
) -> Figure:
    """Side and top views of each layer of class indices, and of the errors if there are two; else of the colour."""
    local = along_the_scene(xyz)
    panels = {name: (marks, class_colours(classes)) for name, marks in layers.items() if classes}
    if len(layers) == 2:
        panels["errors"] = error_marks(*layers.values())
    figure = Figure((15, 1.2 + 3.1 * max(1, len(panels))), layout="constrained")
    figure.suptitle(plain(title))
    low, high = np.quantile(local, [0.0001, 0.9999], axis=0)
    low, high = low - 0.04 * (high - low) - 0.01, high + 0.04 * (high - low) + 0.01
    rows = figure.subplots(max(1, len(panels)), 2, squeeze=False)
    for row, name in zip(rows, panels or ["height" if rgb is None else "colour"], strict=True):
        for axes, up, view in zip(row, (2, 1), ("from the side", "from above"), strict=True):
            if panels:
                draw(axes, local[:, [0, up]], *panels[name])
            else:
                shown = np.argsort(local[:, 2])[:: -(-len(local) // MOST_DRAWN)]
                shades = local[shown, 2].clip(low[2], high[2]) if rgb is None else rgb[shown] / 255
                axes.scatter(*local[shown][:, [0, up]].T, c=shades, s=max(1.5, 300 / np.sqrt(len(shown))), linewidths=0)
            axes.set(title=plain(f"{name}, {view}"), xlim=(low[0], high[0]), ylim=(low[up], high[up]))
            axes.set(xlabel="along (m)", ylabel="height (m)" if up == 2 else "across (m)")
    if classes:
        add_legend(figure, classes, len(layers) == 2, any((marks == IGNORED).any() for marks in layers.values()))
    return figure


def history_figure(history: Sequence[dict[str, Any]]) -> Figure:
    figure, steps = Figure((9, 3.4)), [row["step"] for row in history]
    figure.subplots_adjust(0.08, 0.15, 0.98, 0.95, wspace=0.22)
    validated = "val_miou" in history[0]
    loss, *scores = figure.subplots(1, 1 + validated, squeeze=False)[0]
    loss.plot(steps, [row["loss"] for row in history], "o-", color=PALETTE.split()[0])
    loss.set(xlabel="step", ylabel="training loss (bits)")
    for axes in scores:
        for name, label, colour in zip(("val_miou", "val_oa"), ("mIoU", "OA"), PALETTE.split()[1:], strict=False):
            axes.plot(steps, 100 * np.array([row[name] for row in history], float), "o-", color=colour, label=label)
        axes.set(xlabel="step", ylabel="on the validation split (%)")
        axes.legend()
    return figure


def save_figure(figure: Figure, path: Path, small: bool = False) -> None:
    """A `small` PNG has 256 colours, which more than halves a picture of points."""
    with atomic(path) as draft:
        figure.savefig(draft, dpi=130, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)
        if small and path.suffix == ".png":
            Image.open(draft).convert("RGB").quantize().save(draft)
