import shutil

import pytest

from data_prep.datasets.objects import ObjectSet
from experiments.records import UNSEEN
from tests.conftest import rows_of
from tests.toy import write_modelnet, write_objects


def test_every_script_runs_from_one_pre_training_for_each_network(tmp_path, python_m, tiny_networks):
    objects = write_objects(tmp_path / "objects", ["line", "tower"], 12)
    modelnet = write_modelnet(tmp_path / "modelnet", "text")
    options = ["--data", objects, "--modelnet", modelnet, "--out", tmp_path, "--preset", "demo", "--steps", 1]
    assert "16 runs to train" in python_m("experiments.transmission_line", *options, "--dry-run").out
    assert python_m("experiments.transmission_line", *options).err.count("modelnet, batch 24, seed 1") == 4
    assert rows_of(tmp_path / "table1_modelnet.csv")[-1]["data"] == "ModelNet3"
    assert [row["All"] for row in rows_of(tmp_path / "table2_object_set.csv")] == ["12", "12", "24"]
    table3, table5 = rows_of(tmp_path / "table3_normalisation.csv"), rows_of(tmp_path / "table5_batch_size.csv")
    assert [row["Published, Accuracy"] for row in table3] == ["94.9", "92.4", "", ""]
    assert table3[1]["Accuracy"] == table5[4]["Accuracy"]
    assert {row["Verdict"] for row in rows_of(tmp_path / "claims.csv")[:6]} == {"needs 3 seeds"}
    assert (tmp_path / "figure5_objects.png").exists()

    shutil.rmtree(tmp_path / "work")
    next(path for path in tmp_path.glob("records/pointnet2-ssg-*") if "ModelNet" not in path.read_text()).unlink()
    logged = python_m("experiments.transmission_line.table4_comparison", *options).err
    assert [line.split(", ")[1] for line in logged.splitlines() if line.startswith("training")] == [
        "modelnet",
        "objects",
    ]


def test_the_tables_need_real_data(python_m):
    assert python_m("experiments.transmission_line.table3_normalisation", ok=False).refused("--data")


def test_the_real_objects_do_not_give_their_class_away(tmp_path, python_m, real_data):
    python_m("experiments.transmission_line.real_objects", "--data", real_data, "--out", tmp_path / "objects")
    scenes = ObjectSet(tmp_path / "objects").scenes
    assert {scene.points for scene in scenes} == {512}
    assert sum(UNSEEN not in scene.tags for scene in scenes) == pytest.approx(343, rel=0.1)
    splits, sources = {}, {}
    for scene in scenes:
        splits.setdefault(scene.name.partition("/")[2].rsplit("_", 2)[0], set()).add(scene.split)
        sources.setdefault(scene.tags[0], set()).add(scene.tags[1])
    assert {len(each) for each in splits.values()} == {1}
    assert min(len(each - {"street"}) for each in sources.values()) == 2
    assert {scene.split for scene in scenes if "street" in scene.tags} == {"test"}
