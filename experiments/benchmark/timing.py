"""Timing processes in turn, so that whatever else the machine does falls on all of them alike."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median

from data_prep.errors import PmfrError
from data_prep.progress import log
from experiments.table import Row

WORKER = [sys.executable, "-m", "experiments.benchmark.worker"]
WARM_UPS = 2
Part = tuple[str, list[str], list[Row]]
"""A part of the benchmark: its title, columns and rows."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float


def in_turns(commands: dict[str, Sequence[object]], tasks: Sequence[str], rounds: int) -> dict[tuple[str, str], Timing]:
    """Median seconds and peak memory, by contender and task. Memory only grows, so the lighter task goes first."""
    timings = {}
    with ExitStack() as stack:
        errors = stack.enter_context(tempfile.TemporaryFile("w+"))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors.fileno()}
        workers = {
            name: stack.enter_context(subprocess.Popen(list(map(str, command)), text=True, bufsize=1, **pipes))  # type: ignore[call-overload]
            for name, command in commands.items()
        }
        for task in tasks:
            log.info("timing %s: %s", task, "; ".join(workers))
            replies: dict[str, list[list[str]]] = {name: [] for name in workers}
            for _ in range(WARM_UPS + rounds):
                for name, worker in workers.items():
                    worker.stdin.write(f"{task}\n")
                    replies[name].append(worker.stdout.readline().split())
                    if not replies[name][-1]:
                        errors.seek(0)
                        raise PmfrError(f"{name} stopped: {errors.read().strip().splitlines()[-1:]}")
            for name, own in replies.items():
                timings[name, task] = Timing(median(float(s) for s, _ in own[WARM_UPS:]), int(own[-1][1]) * 1024 / 1e9)
    return timings


def whole_command(*arguments: object) -> Timing:
    """`python` with these arguments, from start to exit."""
    log.info("timing python %s", " ".join(map(str, arguments)))
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=output) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            output.seek(0)
            raise PmfrError(f"python {arguments} failed: {output.read().strip().splitlines()[-1:]}")
    return Timing(seconds, usage.ru_maxrss * 1024 / 1e9)
