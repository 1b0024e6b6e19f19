"""Figure 5: test objects with the classes that the group-norm network gives them, its mistakes first."""

import numpy as np

from data_prep.datasets.objects import ObjectSet
from data_prep.progress import log
from experiments.command import script
from experiments.study import Study
from experiments.transmission_line.shared import FineTuning, ModelNet

SHOWN, MOST_MISTAKES = 8, 3


def main(study: Study, modelnet: ModelNet = None) -> None:
    tuning = FineTuning.of(study, modelnet)
    (result,) = tuning.study.results([tuning.run("pointnet2-gn", 2)], [1])
    if not isinstance(objects := tuning.study.data.dataset, ObjectSet):
        log.info("Figure 5 is not drawn again: it needs the objects' points")
        return
    from matplotlib.figure import Figure

    from pmfr import plots

    names, scenes, colours = objects.classes.names, objects.split("test"), plots.class_colours(objects.classes)
    truth, predicted = (np.array(result.records[0]["labels"][key]) for key in ("truth", "predicted"))
    figure = Figure((1.75 * SHOWN, 1 + 1.95 * len(names)), layout="constrained")
    for index, row in enumerate(figure.subplots(len(names), SHOWN, squeeze=False)):
        wrong, right = (np.flatnonzero((truth == index) & ((predicted == index) == hit)) for hit in (False, True))
        shown = _spread(wrong, MOST_MISTAKES)
        for axes in row:
            axes.set(xticks=[], yticks=[], xlim=(-1.05, 1.05), ylim=(-1.05, 1.05), aspect="equal")
        for axes, number in zip(row, [*shown, *_spread(right, SHOWN - len(shown))], strict=False):
            xyz, given = objects.points(scenes[number]), predicted[number]
            oblique = xyz @ [[0.87, -0.17], [0.5, 0.3], [0, 0.94]]
            plots.draw(axes, oblique, np.full(len(xyz), given), colours, size=1.6)
            axes.set_title(plots.plain(names[given]), fontsize=9, color="black" if given == index else plots.WRONG)
            axes.set_xlabel(plots.plain(", ".join(scenes[number].tags[1:])), fontsize=7)
        row[0].set_ylabel(plots.plain(f"true: {names[index]}"))
    tuning.study.figure(figure, "Figure 5. Test objects as group norm at batch 2 classes them; mistakes, in red, first")


def _spread(numbers: np.ndarray, most: int) -> list[int]:
    return list(numbers[np.linspace(0, len(numbers) - 1, min(most, len(numbers))).astype(int)])


if __name__ == "__main__":
    script(main)
