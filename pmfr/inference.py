"""A trained model, applied to whole scans."""

import tempfile
import threading
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.classes import NO_LABEL
from data_prep.cloud import Cloud
from data_prep.errors import PmfrError
from data_prep.files import file_hash
from data_prep.progress import log, progress_bar
from data_prep.scan import CHUNK_POINTS, Scan, Source
from data_prep.tiles import Tile, tiles
from pmfr.metrics import Scores, Tally
from pmfr.predictor import Predictor

_LOADING = threading.Lock()


class Segmenter(Predictor):
    labels_objects = False

    def predict(self, cloud: Source) -> np.ndarray:
        """The user's code for every point, in input order. A point with NaN coordinates gets -1."""
        return self.predict_with_confidence(cloud)[0]

    def predict_with_confidence(self, cloud: Source) -> tuple[np.ndarray, np.ndarray]:
        """As `predict`, and the probability that the network gives each of those classes."""
        codes, confidence = _per_point(len(cloud), np.int32, NO_LABEL), _per_point(len(cloud), np.float32, 0)
        for tile, index, probability in self._labelled_tiles(cloud):
            codes[tile.rows], confidence[tile.rows] = np.array(self.classes.codes)[index], probability
        return codes, confidence

    def evaluate(self, clouds: Source | Iterable[Source]) -> Scores:
        """Scores over every point of labelled clouds, pooled in one confusion matrix."""
        tally = Tally(self.classes)
        for cloud in [clouds] if isinstance(clouds, Cloud | Scan) else clouds:  # type: ignore[union-attr]
            self.tally(cloud, tally)
        return tally.scores()

    def tally(self, cloud: Source, tally: Tally) -> None:
        next(cloud.chunks()).require_labels()
        for tile, index, _ in self._labelled_tiles(cloud):
            tally.add(tile.cloud.require_labels(), index)

    def _labelled_tiles(self, cloud: Source) -> Iterator[tuple[Tile, np.ndarray, np.ndarray]]:
        name = cloud.origin.name
        check_fits(cloud, self._metadata)
        if self._metadata["recipe_assumed"]:
            log.warning("%s: cut into PointNet's 1 m blocks, assuming that the model's imported set was too", name)
        with progress_bar(Path(name).name, len(cloud)) as advance:
            for tile in tiles(cloud, self.sampler.scene_size):
                yield tile, *self.sampler.label(tile.cloud, self.logits, self.batch_size, advance)


def shared_segmenter(model: Path, precision: str = "auto", batch_size: int | None = None) -> Segmenter:
    """Loaded and compiled once in a process, however many tasks use it, unless its file changes."""
    with _LOADING:
        return _loaded(model, file_hash(model), precision, batch_size)


@lru_cache(maxsize=2)
def _loaded(model: Path, checksum: str, precision: str, batch_size: int | None) -> Segmenter:
    return Segmenter.load(model, precision, batch_size)


def check_fits(cloud: Source, metadata: dict[str, Any]) -> None:
    """Refuse a cloud that a model cannot label. It needs no network, so it can come before the slow loading."""
    first = next(cloud.chunks())
    first.in_metres()
    if metadata["sampler"]["colour"] and first.rgb is None:
        raise PmfrError(f"{cloud.origin.name}: has no colour, and this model needs it; train one with --no-colour")


def _per_point(count: int, dtype: type, fill: float) -> np.ndarray:
    """On disk when it is for a file too large to hold."""
    if count <= CHUNK_POINTS:
        return np.full(count, fill, dtype)
    with tempfile.TemporaryFile() as file:
        for start in range(0, count, CHUNK_POINTS):  # Written out, so that a full disk is an error and not a crash.
            np.full(min(CHUNK_POINTS, count - start), fill, dtype).tofile(file)
        return np.asarray(np.memmap(file, dtype, "r+", shape=count))
