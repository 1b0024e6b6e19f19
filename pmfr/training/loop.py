"""The one training loop. It takes batches, an optimiser and a validation function, and knows no model by name."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import keras
import numpy as np

from data_prep.errors import DivergedError
from data_prep.prefetch import mapped_ahead
from data_prep.progress import duration, log, progress_bar
from pmfr import runtime
from pmfr.layers.tensors import Tensor
from pmfr.training.batches import Batch
from pmfr.training.checkpoint import Progress, restore_checkpoint, save_checkpoint

MOST_STEPS_BETWEEN_CHECKPOINTS = 500
_TIMED_STEPS = (2, 10)


def cross_entropy_in_bits(truth: Tensor, logits: Tensor) -> Tensor:
    """Equation 9."""
    return keras.ops.sparse_categorical_crossentropy(truth, logits, from_logits=True) / math.log(2)


def compile_model(model: keras.Model, optimizer: keras.Optimizer, xla: bool = True) -> None:
    """Under float16, Keras adds loss scaling to the optimiser."""
    model.compile(optimizer, cross_entropy_in_bits, jit_compile=xla)
    model.optimizer.build(model.trainable_variables)


def fit(
    model: keras.Model,
    batch_at: Callable[[int], Batch],
    epoch_ends: Sequence[int],
    validate: Callable[[], dict[str, float]] | None,
    keep_best: Callable[[], None],
    report: Callable[[Progress], None],
    checkpoint: Path,
) -> Progress:
    """Train a compiled model to the last of `epoch_ends`, going on from `checkpoint` if that exists.

    The first of `validate`'s scores picks the best epoch. Among equals, or without `validate`, the latest counts.
    """
    progress, steps = restore_checkpoint(checkpoint, model), epoch_ends[-1]
    if progress.step:
        log.info("resuming at step %d of %d", progress.step, steps)
    stops = sorted({*epoch_ends, *range(0, steps, MOST_STEPS_BETWEEN_CHECKPOINTS)})
    with progress_bar("training", steps, progress.step) as advance:
        watcher = _Watcher(advance, steps - progress.step)
        for stop in [stop for stop in stops if stop > progress.step]:
            started, count = time.perf_counter(), stop - progress.step
            with runtime.memory_advice("lower --batch-size, or --points"):
                batches = runtime.for_fit(mapped_ahead(batch_at, range(progress.step, stop)))
                loss = model.fit(batches, steps_per_epoch=count, shuffle=False, verbose=0, callbacks=[watcher])
            if not np.isfinite(loss.history["loss"][0]) or not all(np.isfinite(w).all() for w in model.get_weights()):
                raise DivergedError(
                    f"the loss became NaN after step {progress.step}, and the last checkpoint is kept; "
                    "try a lower --learning-rate or --precision float32"
                )
            progress.step = stop
            progress.seconds += time.perf_counter() - started
            progress.loss_since_validation += loss.history["loss"][0] * count
            if stop in epoch_ends:
                _end_epoch(progress, validate() if validate else {}, keep_best, steps)
                report(progress)
            # Last, so that a kill before it only repeats work that gives the same files again.
            save_checkpoint(checkpoint, model, progress)
    return progress


def _end_epoch(progress: Progress, scores: dict[str, float], keep_best: Callable[[], None], steps: int) -> None:
    before = progress.history[-1]["step"] if progress.history else 0
    loss, progress.loss_since_validation = progress.loss_since_validation / (progress.step - (before or 0)), 0.0
    known = {name: None if math.isnan(value) else value for name, value in scores.items()}
    epoch = len(progress.history) + 1
    progress.history.append({"epoch": epoch, "step": progress.step, "seconds": progress.seconds, "loss": loss, **known})
    score = next(iter(known.values()), None)
    if score is None or progress.best is None or score >= progress.best:
        progress.best = score
        keep_best()
    shown = "".join(f", {name} {100 * value:.1f}" for name, value in scores.items())
    left = duration(progress.seconds / progress.step * (steps - progress.step))
    log.info("step %d/%d: loss %.3f%s; %s left", progress.step, steps, loss, shown, left)


class _Watcher(keras.callbacks.Callback):
    """Moves the bar, says early how long the run will take, and stops at a NaN."""

    def __init__(self, advance: Callable[[int], None], steps: int) -> None:
        super().__init__()
        self._advance, self._steps, self._done, self._started = advance, steps, 0, 0.0

    def on_train_batch_end(self, batch: int, logs: dict[str, float]) -> None:
        self._advance(1)
        self._done += 1
        first, last = _TIMED_STEPS
        if self._done == first:
            self._started = time.perf_counter()
        if self._done == last:
            pace = (time.perf_counter() - self._started) / (last - first)
            log.info("%s steps will take about %s", f"{self._steps:,}", duration(pace * self._steps))
        if not math.isfinite(logs["loss"]):
            self.model.stop_training = True
