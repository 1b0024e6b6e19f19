import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep import Cloud, PmfrError, write_cloud
from data_prep.datasets.objects import ObjectSet
from data_prep.objects import ObjectSampler, object_points
from tests.toy import SHAPES, toy_object, write_modelnet, write_objects


@given(st.sampled_from(list(SHAPES)), st.integers(0, 99), st.integers(16, 5000))
def test_an_object_is_the_same_however_its_file_was_saved(kind, seed, points):
    xyz = toy_object(kind, seed, points).xyz
    untidy = np.random.default_rng(seed).permutation(np.r_[xyz, xyz[:9], [[np.nan] * 3]])
    clean = object_points(Cloud(xyz))
    assert np.linalg.norm(clean, axis=1).max() == pytest.approx(1)
    assert np.array_equal(object_points(Cloud(untidy)), clean)
    assert np.array_equal(object_points(Cloud(xyz[:, [0, 2, 1]] * [1, 1, -1]), up="y"), clean)
    data, label = ObjectSampler(points=64).sample(clean, 3)
    assert (data.shape, label.tolist()) == ((1, 64, 3), [[3]])
    assert len(np.unique(data[0], axis=0)) == min(64, len(clean))


def test_a_stray_point_does_not_shrink_an_object():
    xyz = toy_object("tower", 0).xyz
    assert np.array_equal(object_points(Cloud(np.r_[xyz, [[0, 0, 0]]])), object_points(Cloud(xyz)))


def test_both_modelnet_layouts_give_the_same_upright_shapes(tmp_path):
    one, other = (ObjectSet(write_modelnet(tmp_path / layout, layout)) for layout in ("hdf5", "text"))
    assert one.description == other.description == "ModelNet3"
    assert one.classes.names == other.classes.names == ["ground", "night_stand", "tower"]
    assert len(one.split("test")) == 6
    for ours, theirs in zip(one.scenes, other.scenes, strict=True):
        assert (ours.split, ours.tags) == (theirs.split, theirs.tags)
        assert np.allclose(one.points(ours), other.points(theirs), atol=1e-4)
        assert ours.tags != ("tower",) or np.ptp(one.points(ours), axis=0).argmax() == 2


def test_a_drawn_split_keeps_copies_together_and_survives_new_files(tmp_path):
    before = ObjectSet(write_objects(tmp_path, ["line", "tower"], 12))
    assert 0 < len(before.split("test")) < 12
    for number in range(12):
        write_cloud(tmp_path / f"line/copy{number}.ply", toy_object("line", number, 40 + 60 * number))
    after = {scene.name.partition(".")[0]: scene.split for scene in ObjectSet(tmp_path).scenes}
    assert all(after[scene.name.partition(".")[0]] == scene.split for scene in before.scenes)
    assert all(after[f"line/copy{number}"] == after[f"line/{number}"] for number in range(12))


def test_the_users_own_split_is_kept_at_either_depth(tmp_path):
    for number, folder in enumerate(["train/line", "test/line", "Tower/train", "Tower/test", "Tower/val"]):
        write_cloud(tmp_path / folder / "a.ply", toy_object("line", number))
    found = {(scene.tags[0], scene.split) for scene in ObjectSet(tmp_path).scenes}
    assert found == {("line", "train"), ("line", "test"), ("Tower", "train"), ("Tower", "test"), ("Tower", "val")}
    write_cloud(tmp_path / "loose.ply", toy_object("line", 0))
    with pytest.raises(PmfrError, match=r"loose\.ply: is in no class's folder"):
        ObjectSet(tmp_path)


def test_one_object_in_two_splits_is_refused(tmp_path):
    for name in ("train/line/a.ply", "test/line/b.laz"):
        write_cloud(tmp_path / name, toy_object("line", 0))
    with pytest.raises(PmfrError, match="one object in two splits"):
        ObjectSet(tmp_path)


def test_a_manifest_takes_paths_and_modelnet_may_lie_beside_the_classes(tmp_path):
    write_modelnet(write_objects(tmp_path, ["line", "tower"], 2) / "modelnet40", "text")
    (tmp_path / "scenes.csv").write_text("scene,split\ntower/1.laz,test\n")
    objects = ObjectSet(tmp_path)
    assert objects.classes.names == ["line", "tower"]
    assert [scene.name for scene in objects.split("test")] == ["tower/1.laz"]
    (tmp_path / "scenes.csv").write_text("scene,split\n1,test\n")
    with pytest.raises(PmfrError, match="several files are named 1"):
        ObjectSet(tmp_path)
