"""Times the plain network for experiments/speed.py, on whichever Keras this Python has.

Each line of input names a task, and each line of output is its seconds and the peak memory so far in kilobytes.
"""

import resource
import sys
import time

import numpy as np
import plain_pmfr


def main(blocks, points):
    model = plain_pmfr.build(points=points)
    model.compile(
        "adam", lambda truth, logits: plain_pmfr.ops.categorical_crossentropy(truth, logits, from_logits=True)
    )
    rng = np.random.RandomState(0)
    data = rng.rand(blocks, points, 9).astype("float32")
    truth = np.eye(9, dtype="float32")[rng.randint(9, size=(blocks, points))]
    tasks = {"train": lambda: model.train_on_batch(data, truth), "predict": lambda: model.predict_on_batch(data)}
    for task in sys.stdin:
        started = time.perf_counter()
        tasks[task.strip()]()
        print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
