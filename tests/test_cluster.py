"""A scheduler and two workers on loopback, started as the manual says."""

import json
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from data_prep import read_cloud
from experiments.runs import Run
from experiments.study import Study
from tests.conftest import examples, rows_of

DASK = [sys.executable, "-m", "dask"]


@pytest.fixture
def cluster(tmp_path, monkeypatch, own_package):
    """Its address, and a function that kills the first worker as soon as a file of some pattern appears."""
    from distributed import Client

    monkeypatch.setenv("PYTHONPATH", str(own_package), prepend=":")
    monkeypatch.syspath_prepend(own_package)
    file, options = tmp_path / "dask.json", {"cwd": tmp_path, "stderr": subprocess.DEVNULL}
    scheduler, worker = (line.split()[1:] for line in examples("docs/cluster.md", "sh")[0].splitlines())
    processes = [subprocess.Popen([*DASK, *arguments], **options) for arguments in (scheduler, worker, worker)]

    def kill_at(folder, pattern):
        def watch():
            while not list(folder.glob(pattern)) and processes[0].poll() is None:
                time.sleep(0.02)
            processes[1].kill()

        threading.Thread(target=watch, daemon=True).start()
        return processes[1]

    try:
        with Client(scheduler_file=str(file), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], kill_at
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_table_equals_the_local_one_when_a_worker_is_killed(tmp_path, monkeypatch, python_m, toy_set, cluster):
    address, kill_at = cluster
    results = Study.results  # A worker compiles anew for each run, which for PMFR-Net would take minutes in all.
    monkeypatch.setattr(Study, "results", lambda study, runs: results(study, [Run("mine")]))
    table = ["experiments.table3_ocs_components", "--data", toy_set, "--preset", "demo", "--steps", 40, "--seeds", 2]
    python_m(*table, "--out", tmp_path / "here")
    victim = kill_at(tmp_path, "there/work/runs/*/checkpoint.npz")
    python_m(*table, "--out", tmp_path / "there", "--scheduler", address)
    assert victim.poll() == -9
    here, there = (rows_of(tmp_path / each / "table3_ocs_components.csv") for each in ("here", "there"))
    assert here == there
    assert float(here[-1]["IoU"]) > 30


def test_a_survey_scenes_and_labels_equal_the_local_ones(tmp_path, cli, raw_survey, surveyed, toy_run, cluster):
    address, kill_at = cluster
    run, scans = [raw_survey / "tiles", "--trajectory", raw_survey / "trajectory.txt"], toy_run.parent / "scans/train"
    victim = kill_at(tmp_path, ".survey.unfinished/*/[0-9]")
    cli("survey", *run, "--label-field", "label", "--out", tmp_path / "survey", "--scheduler", address)
    assert victim.poll() == -9
    for name in ("supports.csv", "profile.csv", "components.obj"):
        assert (tmp_path / "survey" / name).read_text() == (surveyed / name).read_text()

    for out, where in [(tmp_path / "here", []), (tmp_path / "there", ["--scheduler", address])]:
        cli("extract", *run, "--out", out / "scenes", *where)
        cli("predict", scans, "--model", toy_run, "--out", out / "labelled", *where)
    files = sorted(path.relative_to(tmp_path / "here") for path in (tmp_path / "here").rglob("*.laz"))
    assert len(files) > 8
    for file in files:
        here, there = (read_cloud(tmp_path / each / file) for each in ("here", "there"))
        assert np.array_equal(here.xyz, there.xyz)
        assert all(np.array_equal(values, there.fields[name]) for name, values in here.fields.items())


def test_an_address_with_no_scheduler_is_named(tmp_path, cli, toy_run):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        outcome = cli("predict", toy_run.parent / "scans/test", "--out", tmp_path, "--scheduler", address, ok=False)
    assert outcome.refused(address)
