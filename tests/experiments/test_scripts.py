import json
import subprocess
import sys
from operator import itemgetter
from pathlib import Path

import numpy as np
import pytest

import experiments
from data_prep.classes import OCS
from data_prep.simulate.scenes import simulate_scene
from experiments.__main__ import SCRIPTS
from experiments.comparison import FIVE_NETWORKS
from experiments.table import Number, Table, embolden_best
from pmfr.training.presets import recipe_for
from tests.conftest import rows_of
from tests.toy import write_pointnet_set

QUICK = ["--preset", "demo", "--steps", 2]


@pytest.fixture(scope="module")
def ocs_text(tmp_path_factory):
    """A stand-in for the authors' set: x y z r g b intensity label, with no header and no classes file."""
    root = tmp_path_factory.mktemp("ocs")
    for number, name in enumerate(["train/single/a", "validation/double/b", "test/single/c", "test/double/d"]):
        cloud, _ = simulate_scene(5, number, "double" in name, 0.01)
        (root / name).parent.mkdir(parents=True)
        np.savetxt(root / f"{name}.txt", np.c_[cloud.xyz, cloud.rgb, cloud.rgb[:, 0], cloud.labels], "%.3f")
    return root


def test_every_ocs_script_runs_and_shares_its_runs(tmp_path, python_m, ocs_text, tiny_networks):
    options = ["--data", ocs_text, "--out", tmp_path, *QUICK]
    planned = python_m("experiments", *options, "--dry-run")
    assert "27 runs to train" in planned.out
    assert not (tmp_path / "records").exists()
    outcome = python_m("experiments", *options)
    assert all(
        words in planned.err for words in ("OCS set's x,y,z,r,g,b,intensity,label", "1 single-arm", "8 contact wire")
    )
    assert outcome.err.count("training pointsimplenet, seed 1") == 1
    assert outcome.err.count("Request it from Stanford") == 2
    assert len(list(tmp_path.glob("records/*.json"))) == 27
    for name in (name for name in SCRIPTS if "s3dis" not in name):
        assert all((tmp_path / f"{name}.{extension}").exists() for extension in ("csv", "md", "tex"))
        assert rows_of(tmp_path / f"{name}.csv")[0]["data"] == ocs_text.name
    assert len(list(tmp_path.glob("*.png"))) == len(list(tmp_path.glob("*.pdf"))) == 6

    table3, table4 = rows_of(tmp_path / "table3_ocs_components.csv"), rows_of(tmp_path / "table4_ocs_comparison.csv")
    assert [row["Component"] for row in table3[:-1]] == [name for name in OCS.names if name != "others"]
    assert table3[6]["Published IoU, double"] == "57.71"
    assert [row["Scenes"] for row in table4] == ["single-arm", "double-arm", "average"] * 5
    assert (table4[-1]["MIoU"], table4[-1]["Published, MIoU"]) == (table3[-1]["IoU, single"], "87.62")
    record = json.loads(next(tmp_path.glob("records/dgcnn*.json")).read_text())
    assert record.keys() >= {"settings", "data", "versions", "hardware", "seconds", "history", "confusions"}
    assert np.sum(record["confusions"]["own"], (1, 2)).tolist() == [scene["points"] for scene in record["scenes"]]

    python_m("experiments.spannet_comparison", *options)
    compared = rows_of(tmp_path / "spannet_comparison.csv")
    assert [row["MIoU"] for row in compared[:5]] == [row["MIoU"] for row in table4[2::3]]
    assert "training" not in python_m("experiments.claims", *options).err
    claims = rows_of(tmp_path / "claims.csv")
    assert float(claims[0]["Ours"]) == pytest.approx(float(table4[-1]["MIoU"]) - float(table4[2]["MIoU"]), abs=0.02)
    assert [row["Published"] for row in claims[:6]] == ["19.4", "2.43", "5.49", "3.79", "12.5", "0.39"]

    again = python_m("experiments", "table4", "figure13", *options)
    assert "training" not in again.err
    assert rows_of(tmp_path / "table4_ocs_comparison.csv") == table4


def test_one_failure_does_not_lose_the_other_runs(tmp_path, python_m, ocs_text, tiny_networks):
    study = ["experiments.figure13_dilation_rates", "--data", ocs_text, "--out", tmp_path, *QUICK, "--seeds", 2]
    outcome = python_m(*study, "--rates", "13", "--rates", "1,3,9", ok=False)
    assert outcome.status == 1
    assert "unlucky" in outcome.err
    assert "training" not in python_m(*study, "--rates", "1,3,9").err
    (row,) = rows_of(tmp_path / "figure13_dilation_rates.csv")
    assert (row["Rates"], row["Receptive field, points"]) == ("1, 3, 9", "19")
    assert float(row["OA sd"]) > 0
    assert row["seeds"] == "1 to 2 (mean and standard deviation), but fewer for some runs"
    assert python_m(*study, "--rates", "1,0", ok=False).refused("1,0")


@pytest.mark.parametrize("protocol", ["standard", "as-published"])
def test_the_paper_preset_on_a_stand_in_for_the_s3dis_blocks(tmp_path, python_m, cli, tiny_networks, protocol):
    rooms = ["Area_1_office_1", "Area_2_office_1", "Area_2_office_2", "Area_6_office_1"]
    write_pointnet_set(tmp_path / "h5", rooms, classes=13, points=4096, blocks_a_room=2)
    options = ["--data", tmp_path / "h5", "--out", tmp_path, "--preset", "paper", "--steps", 1, "--protocol", protocol]
    printed = python_m("experiments", "table2", "table5", *options).out
    suffix = "_as_published" * (protocol == "as-published")
    counts = rows_of(tmp_path / f"table2_s3dis_dataset{suffix}.csv")[0]
    assert [counts[part] for part in ("Area 2", "Training", "Validation", "Testing")] == ["2", "2", "1", "1"]
    assert rows_of(tmp_path / f"table5_s3dis_comparison{suffix}.csv")[-1]["scored on"] == "sampled blocks"
    assert ("open to the label leak" in printed) == bool(suffix)
    outcome = cli("evaluate", next(tmp_path.glob("work/runs/pmfr-*")), tmp_path / "h5", ok=not suffix)
    assert not suffix or outcome.refused("leaks the labels")


@pytest.mark.parametrize("protocol", ["standard", "as-published"])
def test_the_paper_preset_on_a_stand_in_for_the_ocs_blocks(tmp_path, python_m, tiny_networks, protocol):
    for split in ("train", "val", "test"):
        rooms = [f"single_{split}", f"double_{split}"]
        write_pointnet_set(tmp_path / "h5" / split, rooms, classes=9, points=4096)
    options = ["--data", tmp_path / "h5", "--out", tmp_path, "--preset", "paper", "--steps", 2, "--protocol", protocol]
    python_m("experiments", "table3", *options)
    (table,) = tmp_path.glob("table3*.csv")
    assert (rows_of(table)[6]["Component"], rows_of(table)[6]["scored on"]) == ("dropper", "sampled blocks")
    assert ("protocol" in rows_of(table)[0]) == (protocol == "as-published")


def test_a_search_picks_the_rate_without_seeing_the_test_scenes(tmp_path, python_m, ocs_text, tiny_networks):
    options = ["--data", ocs_text, "--out", tmp_path, *QUICK]
    python_m("experiments.table3_ocs_components", *options, "--search")
    trials = [json.loads(path.read_text()) for path in tmp_path.glob("records/pmfr-trial-*.json")]
    (run,) = (json.loads(path.read_text()) for path in tmp_path.glob("records/pmfr-seed1-*.json"))
    choice = itemgetter("learning_rate", "augment")
    scores = {choice(each["settings"]): each["history"][-1]["val_miou"] for each in trials}
    assert len(scores) >= 4
    assert scores[choice(run["settings"])] == max(scores.values())
    assert not any("confusions" in each for each in trials)
    wild = python_m("experiments.table3_ocs_components", *options, "--search", "--learning-rate", 1e38, ok=False)
    assert "trial at 3e+38" in wild.err
    assert not [line for line in wild.err.splitlines() if line.startswith("error") and "trial" in line]


def test_pointnet2_is_augmented_only_if_a_search_says_so(tmp_path, python_m):
    assert [model for model in FIVE_NETWORKS if not recipe_for("short", model).augment] == ["pointnet2"]
    listed = python_m("experiments.table4_ocs_comparison", "--out", tmp_path, "--search", "--dry-run").out
    for model in FIVE_NETWORKS:
        assert all(f"{model}, trial at 0.002{end}" in listed for end in (" augmented  ", "  "))


def test_a_record_is_enough_to_run_it_again(tmp_path, python_m, ocs_text, tiny_networks):
    options = ["--data", ocs_text, "--out", tmp_path, "--rates", "1,3", "--no-augment", *QUICK]
    python_m("experiments.figure13_dilation_rates", *options)
    (record,) = (path for path in tmp_path.glob("records/*.json") if '"shuffled"' in path.read_text())
    shown = python_m("experiments.rerun", record, "--data", ocs_text, "--out", tmp_path / "again").out
    first, again = (json.loads(path.read_text()) for path in (record, tmp_path / "again/records" / record.name))
    assert (again["settings"], again["confusions"]) == (first["settings"], first["confusions"])
    assert (again["settings"]["augment"], again["settings"]["rates"]) == (False, [1, 3])
    assert shown.splitlines()[0].replace("recorded", "again") == shown.splitlines()[1]
    assert "--data" in python_m("experiments.rerun", record, "--out", tmp_path / "other", ok=False).err
    assert "overwritten" in python_m("experiments.rerun", record, "--out", tmp_path, ok=False).err


@pytest.mark.parametrize("name", SCRIPTS)
def test_each_script_runs_by_path_and_fits_a_screen(tmp_path, name):
    path = Path(experiments.__file__).with_name(f"{name}.py")
    ended = subprocess.run([sys.executable, path, "--dry-run"], cwd=tmp_path, capture_output=True, text=True)
    assert "Stanford" in ended.stderr if "s3dis" in name else "runs to train" in ended.stdout
    assert not list(tmp_path.iterdir())
    assert len(path.read_text().splitlines()) <= 60


def test_users_text_stays_text(tmp_path):
    rows = [
        ["=1+1", Number(1.0)],
        ["<b>", Number(-2.5, 0.25)],
        ["50%_a", Number(float("nan"))],
        ["[x] | y", Number(None)],
    ]
    embolden_best(rows, [1])
    Table("Table 0. Names", ["Class", "IoU"], rows, {"data": "@home & away"}).write(tmp_path / "t")
    assert [list(row.values()) for row in rows_of(tmp_path / "t.csv")[:3]] == [
        ["'=1+1", "1.0", "", "'@home & away"],
        ["<b>", "-2.5", "0.25", "'@home & away"],
        ["50%_a", "n/a", "", "'@home & away"],
    ]
    markdown, latex = (tmp_path / "t.md").read_text(), (tmp_path / "t.tex").read_text()
    assert all(text in markdown for text in ("| \\<b\\> |", "**1.00**", "\\[x\\] \\| y"))
    assert all(
        text in latex for text in (r"50\%\_a", r"\textless{}b", r"\textbf{1.00}", r"-2.50 $\pm$ 0.25", r"home \& away")
    )
