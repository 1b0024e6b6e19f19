"""Train the packaged catenary model, SpanNet, on varied simulated scenes alone. The same command again resumes."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from data_prep.classes import IGNORED, OCS, OTHERS
from data_prep.datasets.dataset import Dataset, Scene
from data_prep.files import atomic, digest
from data_prep.sampler import Sampler, Samples
from data_prep.simulate import VERSION
from data_prep.simulate.varied import varied_scene
from pmfr.cli import shell
from pmfr.model_file import PACKAGED
from pmfr.training.presets import recipe_for
from pmfr.training.run import Job, train_model

SEED = 100
PRESET, STEPS = "short", 9000
MOST_CROPS_A_SCENE = 5


class VariedScenes(Dataset):
    """Scenes are simulated when they are cut, so only their crops are ever stored."""

    has_scenes = True

    def __init__(self, root: Path, count: int) -> None:
        self.root, self.classes = root, OCS
        self.scenes = [Scene(str(number), "train" if number % 20 else "val", (), 0) for number in range(count)]
        self.description = f"{count} varied simulated scenes (simulator {VERSION}, seed {SEED})"
        self.checksum = digest(self.description)

    def fit_sampler(self, kind: type[Sampler], wishes: dict[str, Any], demands: dict[str, Any]) -> Sampler:
        return kind(**wishes | demands | {"colour": False})

    def samples(self, scene: Scene, sampler: Sampler) -> Iterator[Samples]:
        """A few crops of each scene, mostly those with rare parts, so that dense scenes and bare ground do not rule."""
        cloud, rng = varied_scene(SEED, int(scene.name)), np.random.default_rng(int(scene.name))
        crops = list(sampler.labelled_samples(cloud, cloud.require_labels(), scene.split == "train"))
        counts = np.array([np.bincount(labels[0], minlength=IGNORED + 1)[: len(OCS)] for _, labels in crops])
        odds = np.sqrt(np.delete(counts, OTHERS, 1)).sum(1) ** 2 + 2000
        chosen = rng.choice(len(crops), min(len(crops), MOST_CROPS_A_SCENE), replace=False, p=odds / odds.sum())
        return (crops[index] for index in chosen)


def main(
    work: Annotated[Path, typer.Option(help="For the crops and the run folder.")] = Path("runs/packaged"),
    out: Annotated[Path, typer.Option(help="The model file to replace.")] = PACKAGED,
    scenes: Annotated[int, typer.Option(min=2)] = 1000,
    steps: Annotated[int, typer.Option(min=1)] = STEPS,
) -> None:
    job = Job("spannet", recipe_for(PRESET, "spannet", steps=steps))
    model = train_model(job, VariedScenes(work / "crops", scenes), work / "run", cache=work / "crops")
    with atomic(out) as draft:
        shutil.copyfile(model, draft)
    print(out)


if __name__ == "__main__":
    shell.run(lambda: typer.run(main))
