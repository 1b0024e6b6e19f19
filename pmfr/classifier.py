"""A trained classifier, applied to whole objects."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import softmax

from data_prep.cloud import Cloud
from data_prep.datasets.dataset import Scene
from data_prep.datasets.objects import ObjectSet
from data_prep.errors import PmfrError
from data_prep.objects import ObjectSampler, object_points
from data_prep.prefetch import mapped_ahead
from data_prep.sampler import in_batches
from pmfr.metrics import Scores, confusion_matrix
from pmfr.predictor import Predictor


class Classifier(Predictor):
    labels_objects = True
    sampler: ObjectSampler

    def predict(self, cloud: Cloud, up: str = "z") -> tuple[str, float]:
        """The name of the object's class, and the probability that the network gives it."""
        (probabilities,) = self.probabilities([object_points(cloud, up)])
        return self.classes.names[probabilities.argmax()], float(probabilities.max())

    def probabilities(self, objects: Iterable[np.ndarray]) -> np.ndarray:
        """One row for each object, given as `object_points` returns it."""
        batches = mapped_ahead(self.sampler.batch, in_batches(map(self.sampler.sample, objects), self.batch_size))
        logits = [self.logits(inputs)[:, 0] for inputs, _ in batches]
        return softmax(np.concatenate([np.empty((0, len(self.classes))), *logits]), axis=1)

    def evaluate(self, objects: ObjectSet, scenes: Sequence[Scene]) -> Scores:
        """Classes are matched by name."""
        names = [scene.tags[0] for scene in scenes]
        if unknown := sorted({name for name in names if self.classes.code_named(name) is None}):
            known = ", ".join(self.classes.names)
            raise PmfrError(f"{objects.root}: the model has no class {', '.join(unknown)}; it has {known}")
        truth = np.array([self.classes.code_named(name) for name in names])
        predicted = self.probabilities(map(objects.points, scenes)).argmax(1)
        return Scores(confusion_matrix(truth, predicted, len(self.classes)), self.classes)
