import csv
import os
import re
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from runpy import run_module

import pytest
from hypothesis import settings

from data_prep import write_cloud
from data_prep.blocks import BlockSampler
from data_prep.objects import ObjectSampler
from pmfr import runtime
from tests.toy import toy_scene

ROOT = Path(__file__).parent.parent
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
# Compiling takes most of the suite's time, and toy scenes gain nothing from fully optimised machine code.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=1 --xla_llvm_disable_expensive_passes=true")
runtime.start()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """One error line that has all the words, a non-zero status, and no traceback."""
        errors = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert self.status != 0
        assert len(errors) == 1, self.err
        assert all(str(word) in errors[0] for word in words), errors[0]
        return True


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def run_main(module, *arguments):
    """Run `python -m module` in this process, which saves importing TensorFlow each time."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
        patch.setattr(sys, "argv", [module, *map(str, arguments)])
        patch.delitem(sys.modules, module, raising=False) if "." in module else None
        run_module(module, run_name="__main__")
    return int(ended.value.code or 0)


@pytest.fixture
def python_m(capsys):
    def run(module, *arguments, ok=True):
        capsys.readouterr()
        outcome = Outcome(run_main(module, *arguments), *capsys.readouterr())
        assert not ok or outcome.status == 0, outcome.err
        return outcome

    return run


@pytest.fixture
def cli(python_m):
    return lambda *arguments, ok=True: python_m("pmfr", *arguments, ok=ok)


@pytest.fixture
def own_package(tmp_path):
    """A folder that, on the import path, registers the very small network `mine`."""
    (folder := tmp_path / "site/my_net-1.dist-info").mkdir(parents=True)
    (folder / "METADATA").write_text("Name: my-net\nVersion: 1\n")
    (folder / "entry_points.txt").write_text("[pmfr.models]\nmine = my_net:SPEC\n")
    (folder.parent / "my_net.py").write_text(
        "import keras\nfrom pmfr.layers import logits_layer, units\nfrom pmfr.models import ModelSpec\n"
        "def build(classes, points, channels, width=1.0):\n    blocks = keras.Input((points, channels))\n"
        "    return keras.Model(blocks, logits_layer(classes)(units(blocks, [16], width, 'own')))\n"
        "SPEC = ModelSpec(build)\n"
    )
    return folder.parent


@pytest.fixture
def tiny_networks(monkeypatch):
    """The scripts' own work is the same for any network, and each real one takes many seconds to compile."""
    import keras

    from pmfr.models import ModelSpec, registry

    def build(of_objects, classes, points, channels, **options):
        if options.get("rates") == [13]:
            raise RuntimeError("unlucky")
        samples = keras.Input((points, channels))
        features = keras.layers.GlobalMaxPooling1D(keepdims=True)(samples) if of_objects else samples
        return keras.Model(samples, keras.layers.Dense(classes, dtype="float32", name="logits")(features))

    def find(name):
        of_objects = registry.find_model(name).sampler.labels_objects
        return ModelSpec(partial(build, of_objects), ObjectSampler if of_objects else BlockSampler, xla_on_cpu=False)

    for module in ("pmfr.models", "pmfr.models.network"):
        monkeypatch.setattr(f"{module}.find_model", find)


@pytest.fixture(scope="session")
def real_data():
    if "PMFR_TEST_DATA" not in os.environ:
        pytest.skip("PMFR_TEST_DATA is not set")
    return Path(os.environ["PMFR_TEST_DATA"])


@pytest.fixture(scope="session")
def toy_set(tmp_path_factory):
    """Prepared from LAZ files that are sorted by label."""
    root = tmp_path_factory.mktemp("toy")
    for seed, split in enumerate(["train", "train", "train", "val", "test"]):
        write_cloud(root / "scans" / split / f"scene{seed}.laz", toy_scene(seed))
    assert run_main("pmfr", "prepare", root / "scans", "--out", root / "set", "--points", 128, "--block-size", 2) == 0
    return root / "set"


@pytest.fixture(scope="session")
def toy_run(toy_set):
    out = toy_set.parent / "run"
    options = ["--preset", "demo", "--steps", 150, "--batch-size", 8]
    assert run_main("pmfr", "train", toy_set, "--out", out, *options) == 0
    return out


@pytest.fixture(scope="session")
def raw_survey(tmp_path_factory):
    out = tmp_path_factory.mktemp("survey") / "raw"
    assert run_main("pmfr", "simulate", "run", "--out", out, "--seed", 2, "--length", 400, "--density", 0.4) == 0
    return out


@pytest.fixture(scope="session")
def surveyed(raw_survey):
    """With the true labels."""
    options = ["--trajectory", raw_survey / "trajectory.txt", "--label-field", "label"]
    assert run_main("pmfr", "survey", raw_survey / "tiles", *options, "--out", raw_survey.parent / "surveyed") == 0
    return raw_survey.parent / "surveyed"
