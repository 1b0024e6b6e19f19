"""Somebody else's HDF5 blocks in PointNet's layout, used as they are."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.block_files import FILE_LIST, SCENE_LIST, BlockFiles, listed, listed_files
from data_prep.blocks import BlockSampler
from data_prep.classes import IGNORED, S3DIS, ClassTable
from data_prep.datasets.dataset import Dataset, Scene
from data_prep.datasets.splits import Splitter, describe_splits, s3dis_area
from data_prep.errors import PmfrError, reading
from data_prep.files import digest, file_hash
from data_prep.progress import log
from data_prep.sampler import Sampler, Samples


class ImportedSet(Dataset):
    """Scenes are those of `room_filelist.txt`; without that list, each file is one."""

    has_scenes = False

    def __init__(self, root: Path, classes: ClassTable | None = None, split: str | None = None) -> None:
        self.root, self.description = root, f"{root.resolve().name} (HDF5 blocks)"
        self.scenes, self._blocks = [], dict[str, BlockFiles]()
        splitter = Splitter(root, split)
        folders = sorted({path.parent for path in root.rglob("[!.]*.h5")})
        whole = [BlockFiles(_files_in(folder)) for folder in folders]
        self._inspect(whole)
        for folder, blocks in zip(folders, whole, strict=True):
            self._add_scenes(folder, blocks, splitter)
        splitter.check(self._blocks)
        codes = {int(c) for blocks in whole for (label,) in blocks.runs(column=1) for c in np.unique(label)} - {IGNORED}
        rooms = all(map(s3dis_area, self._blocks)) and codes <= set(S3DIS.codes)
        self.classes = classes or (S3DIS if rooms else ClassTable.from_codes(codes))
        hashes = [file_hash(path) for blocks in whole for path in blocks.paths]
        self.checksum = digest([hashes, list(map(asdict, self.scenes)), self.classes.to_dict()])
        log.info("%s: blocks only; scenes: %s", root, describe_splits((s.split, s.tags) for s in self.scenes))

    def fit_sampler(self, kind: type[Sampler], wishes: dict[str, Any], demands: dict[str, Any]) -> Sampler:
        if not issubclass(kind, BlockSampler):
            raise PmfrError(f"{self.root}: holds only blocks, and this model needs whole scenes")
        given: dict[str, Any] = wishes | {"block_size": 1.0, "colour": self._colour_peak > 0} | demands
        given["points"] = min(given.get("points") or self._points, self._points)
        return kind(**given)

    def samples(self, scene: Scene, sampler: Sampler) -> Iterator[Samples]:
        for data, codes in self.coded_samples(scene, sampler):
            yield data, self.classes.indices(codes)

    def coded_samples(self, scene: Scene, sampler: Sampler) -> Iterator[Samples]:
        """The scene's blocks, with the codes that the files hold."""
        if not isinstance(sampler, BlockSampler):
            raise PmfrError(f"{self.root}: holds only blocks, and this model needs whole scenes")
        for data, label in self._blocks[scene.name].runs():
            if not np.isfinite(data).all():
                raise PmfrError(f"{self.root}: the blocks of {scene.name} hold NaN or infinite values")
            data = data.astype(np.float32)
            data[..., 3:6] *= sampler.colour / (255 if self._colour_peak > 1 else 1)
            codes = label.reshape(data.shape[:2]).astype(np.int64)
            yield sampler.recut((data, np.where(codes == IGNORED, -1, codes)))

    def _inspect(self, whole: list[BlockFiles]) -> None:
        peaks = []
        for path in (path for blocks in whole for path in blocks.paths):
            blocks = BlockFiles([path])
            if not len(blocks):
                raise PmfrError(f"{path}: holds no blocks")
            with reading(path, "HDF5 blocks"):
                data, label = blocks.read(np.linspace(0, len(blocks) - 1, 3).astype(int))
            if data.ndim != 3 or data.shape[2] != 9 or label.size != data[..., 0].size:
                raise PmfrError(
                    f"{path}: expected data (blocks, points, 9) and label (blocks, points), "
                    f"found blocks of {data.shape[1:]} and {label.shape[1:]}"
                )
            self._points = data.shape[1]
            peaks.append(np.nanmax(data[..., 3:6]))
        self._colour_peak = float(max(peaks))

    def _add_scenes(self, folder: Path, blocks: BlockFiles, splitter: Splitter) -> None:
        if (folder / SCENE_LIST).exists():
            owners = np.array(listed(folder / SCENE_LIST))
            if len(owners) != len(blocks):
                raise PmfrError(f"{folder / SCENE_LIST}: has {len(owners):,} lines for {len(blocks):,} blocks")
        else:
            owners = np.concatenate([[path.stem] * len(BlockFiles([path])) for path in blocks.paths])
        folders = folder.relative_to(self.root).parts
        for name in dict.fromkeys(owners.tolist()):
            rows = np.flatnonzero(owners == name)
            split, tags = splitter.place(name, folders if (folder / SCENE_LIST).exists() else (*folders, name))
            if name in self._blocks and (folder / SCENE_LIST).exists():
                raise PmfrError(f"{self.root}: the scene {name} is in two folders, and may be in two splits")
            name = "/".join([*folders, name]) if name in self._blocks else name
            self._blocks[name] = blocks.view(rows)
            self.scenes.append(Scene(name, split, tags, len(rows) * self._points))


def _files_in(folder: Path) -> list[Path]:
    if not (folder / FILE_LIST).exists():
        return sorted(folder.glob("[!.]*.h5"), key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(9), path.name))
    return listed_files(folder / FILE_LIST)
