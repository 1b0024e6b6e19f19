"""Small scenes and sets for the tests."""

import h5py
import numpy as np

from data_prep import Cloud, write_cloud

GROUND, WIRE, POLE = 2, 14, 1101


def toy_scene(seed, points=4000):
    """Ground, a wire and a pole on 8 m x 6 m, sorted by label as labelled files usually are."""
    rng = np.random.default_rng(seed)
    ground = rng.uniform([0, 0, 0], [8, 6, 0.1], (points * 7 // 10, 3))
    y = rng.uniform(1, 5)
    wire = rng.uniform([0, y, 5], [8, y + 0.02, 5.02], (points * 2 // 10, 3))
    foot = [*rng.uniform(1, 5, 2), 0.5]
    pole = foot + rng.uniform(0, [0.1, 0.1, 3.5], (points // 10, 3))
    labels = np.repeat([GROUND, WIRE, POLE], [len(ground), len(wire), len(pole)])
    xyz = (np.concatenate([ground, wire, pole]) + np.array([1000, 2000, 30])).round(3)
    return Cloud(xyz, rng.integers(2, 256, xyz.shape, np.uint8), labels)


def write_pointnet_set(folder, rooms, classes, points=256, blocks_a_room=3):
    """As PointNet's scripts write it: gzip, points grouped by label, a folder prefix and no alphabetical order."""
    rng = np.random.default_rng(0)
    label = np.sort(rng.integers(classes, size=(len(rooms) * blocks_a_room, points), dtype=np.uint8))
    data = rng.random((*label.shape, 9), np.float32)
    data[..., 2] = label + 0.5 * data[..., 2]
    folder.mkdir(parents=True)
    for name, part in [("ply_data_all_2.h5", slice(4)), ("ply_data_all_10.h5", slice(4, None))]:
        with h5py.File(folder / name, "w") as file:
            file.create_dataset("data", data=data[part], compression="gzip")
            file.create_dataset("label", data=label[part], compression="gzip")
    (folder / "all_files.txt").write_text("hdf5_data/ply_data_all_2.h5\r\nhdf5_data/ply_data_all_10.h5\r\n")
    (folder / "room_filelist.txt").write_text("".join(f"{room}\n" * blocks_a_room for room in rooms))
    return data, label


SHAPES = {"line": (20, 0.1, 0.1), "tower": (2, 2, 20), "ground": (15, 15, 0.1), "bush": (4, 4, 4)}


def toy_object(kind, seed, points=300):
    """A box of points, at a map's offset."""
    xyz = np.random.default_rng(seed).uniform(0, SHAPES[kind], (points, 3))
    return Cloud((xyz + np.array([500_000, 4_000_000, 90])).round(3))


def write_objects(folder, kinds, count):
    """In several formats, and of several sizes."""
    for kind in kinds:
        for number in range(count):
            suffix = ["ply", "laz", "txt", "npy"][number % 4]
            write_cloud(folder / kind / f"{number}.{suffix}", toy_object(kind, number, 40 + 60 * number))
    return folder


def write_modelnet(folder, layout, count=6):
    """Either download, with y up. The first two of each class are for testing."""
    names = ["night_stand", "tower", "ground"]
    shapes = {"train": [], "test": []}
    for label, name in enumerate(names):
        for number in range(count):
            x, y, z = toy_object(name.replace("night_stand", "bush"), number, 128).xyz.T % 1000
            shapes["test" if number < 2 else "train"].append((label, number, np.c_[x, z, -y].round(3)))
    folder.mkdir(parents=True)
    for split, own in shapes.items():
        if layout == "hdf5":
            (folder / "shape_names.txt").write_text("\n".join(names))
            (folder / f"{split}_files.txt").write_text(f"data/modelnet40_ply_hdf5_2048/ply_data_{split}0.h5\n")
            with h5py.File(folder / f"ply_data_{split}0.h5", "w") as file:
                file["data"], file["label"] = [xyz for *_, xyz in own], np.uint8([[label] for label, *_ in own])
            continue
        ids = [f"{names[label]}_{number:04}" for label, number, _ in own]
        (folder / f"modelnet40_{split}.txt").write_text("\n".join(ids))
        (folder / f"modelnet10_{split}.txt").write_text(ids[0])
        for name, (label, _, xyz) in zip(ids, own, strict=True):
            (folder / names[label]).mkdir(exist_ok=True)
            np.savetxt(folder / names[label] / f"{name}.txt", np.c_[xyz, -np.ones_like(xyz)], "%.3f", ",")
    return folder
