"""What users stored with a released version must go on opening. Never make these files again: add a folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pmfr
from data_prep.datasets import open_dataset
from experiments.records import Result
from tests.toy import toy_object

VERSIONS = sorted(Path(__file__).with_name("stored").iterdir())


@pytest.mark.parametrize("stored", VERSIONS, ids=lambda path: path.name)
def test_a_stored_set_run_and_model_give_their_recorded_scores(stored):
    dataset, (record,) = open_dataset(stored / "set"), (stored / "records").glob("*.json")
    scores = pmfr.load(stored / "run", "float32").evaluate(map(dataset.cloud, dataset.split("test")))
    assert scores.miou > 0.9
    assert np.abs(scores.confusion - Result([record]).scores()[0].confusion).sum() <= 2


@pytest.mark.parametrize("stored", VERSIONS, ids=lambda path: path.name)
def test_a_stored_run_folder_is_recognised_as_finished(stored, tmp_path):
    run = shutil.copytree(stored / "run", tmp_path / "run")
    settings = json.loads((run / "run.json").read_text())["settings"]
    assert pmfr.train(
        stored / "set", run, preset="demo", steps=settings["steps"], width=settings["width"], precision="float32"
    )
    assert (run / "model.keras").read_bytes() == (stored / "run/model.keras").read_bytes()


@pytest.mark.parametrize("stored", VERSIONS, ids=lambda path: path.name)
def test_a_stored_classifier_still_knows_its_objects(stored):
    classifier = pmfr.load_classifier(stored / "classifier.keras", "float32")
    assert [classifier.predict(toy_object(kind, 77))[0] for kind in classifier.classes.names] == [
        "ground",
        "line",
        "tower",
    ]
