"""Turn labelled scans into a prepared set."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import h5py
import numpy as np

from data_prep.blocks import BlockSampler
from data_prep.classes import ClassTable, read_classes
from data_prep.cloud import Cloud, bounds
from data_prep.curve import millimetres, morton_codes
from data_prep.datasets.dataset import Scene
from data_prep.datasets.prepared import FORMAT_VERSION, INDEX, SCENES, PreparedSet
from data_prep.datasets.sources import (
    CLASSES_FILE,
    SOURCE_FILE,
    Found,
    ReadOptions,
    classes_from_file_names,
    find_scenes,
)
from data_prep.datasets.splits import Splitter, describe_splits
from data_prep.errors import PmfrError
from data_prep.files import atomic, check_output, digest, read_json, write_json
from data_prep.progress import log, tracked
from data_prep.tiles import tiles


@dataclass(frozen=True)
class _Placed:
    found: Found
    split: str
    tags: tuple[str, ...]


@dataclass
class _Contents:
    """What is learnt about the scenes while they are stored."""

    scenes: list[Scene] = field(default_factory=list)
    hashes: list[str] = field(default_factory=list)
    codes: dict[str, Counter[int]] = field(default_factory=dict)
    colourless: list[str] = field(default_factory=list)
    longest: float = 0.0
    shapes: dict[tuple[int, int], Scene] = field(default_factory=dict)


def prepare(
    paths: Sequence[str | Path],
    out: str | Path,
    val: Sequence[str | Path] = (),
    test: Sequence[str | Path] = (),
    classes: ClassTable | None = None,
    split: str | None = None,
    block_size: float | None = None,
    points: int | None = None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 - frozen
    blocks: bool = True,
    overwrite: bool = False,
) -> PreparedSet:
    """Store the scenes under `paths`, `val` and `test` in `out`, and unless `blocks` is false, the paper's blocks."""
    out, roots = Path(out), list(map(Path, paths))
    check_output(out, overwrite, map(Path, [*paths, *val, *test]), marker=INDEX)
    asked = {name: value for name, value in [("block_size", block_size), ("points", points)] if value is not None}
    BlockSampler(**asked)  # type: ignore[arg-type]  # Refuse bad sizes before the long part.
    placed = _place(roots, {"val": list(map(Path, val)), "test": list(map(Path, test))}, split, options)
    if classes is None and (roots[0] / CLASSES_FILE).is_file():
        log.info("classes from %s", roots[0] / CLASSES_FILE)
        classes = read_classes(roots[0] / CLASSES_FILE)
    classes = classes or classes_from_file_names([each.found for each in placed])
    with atomic(out) as draft:
        draft.mkdir()
        contents = _store_scenes(draft / SCENES, placed, options, classes)
        classes = _checked_classes(classes, contents.codes)
        if contents.colourless:
            log.info("%s has no colour, so models will train without it", contents.colourless[0])
        layout = [asdict(scene) for scene in contents.scenes]
        sampling = asked | {"colour": not contents.colourless, "scene_size": max(1.0, contents.longest)}
        index = {
            "format_version": FORMAT_VERSION,
            "description": _describe(roots),
            "checksum": digest([contents.hashes, layout, classes.to_dict(), sampling]),
            "classes": classes.to_dict(),
            "sampling": sampling,
            "blocks": None,
            "scenes": layout,
        }
        write_json(draft / INDEX, index)
        if blocks:
            write_json(draft / INDEX, index | {"blocks": _store_blocks(PreparedSet(draft))})
    return PreparedSet(out)


def _place(
    roots: list[Path], held_out: dict[str, list[Path]], split: str | None, options: ReadOptions
) -> list[_Placed]:
    """Each scene once. One that --val or --test names leaves the folder that it was also found in."""
    placed: dict[Path, _Placed] = {}
    named: dict[Path, str] = {}
    for forced, paths in [(None, roots), *held_out.items()]:
        for path in paths:
            splitter = Splitter(path, None if forced else split)
            scenes = find_scenes([path], options)
            for found in scenes:
                own_split, tags = splitter.place(found.name, found.folders)
                key = found.path.resolve()
                if (forced or found.path == path) and named.setdefault(key, forced or "train") != (forced or "train"):
                    raise PmfrError(f"{found.path}: is in two splits, {named[key]} and {forced}")
                placed[key] = _Placed(found, forced or own_split, tags)
            if not split:
                splitter.check(found.name for found in scenes)
    if split:
        Splitter(None, split).check(each.found.name for each in placed.values())
    seen: Counter[str] = Counter()
    for key, each in placed.items():
        seen[each.found.name] += 1
        if seen[each.found.name] > 1:
            placed[key] = replace(each, found=replace(each.found, name=f"{each.found.name}~{seen[each.found.name]}"))
    log.info("scenes: %s", describe_splits((each.split, each.tags) for each in placed.values()))
    return list(placed.values())


def _store_scenes(path: Path, placed: list[_Placed], options: ReadOptions, classes: ClassTable | None) -> _Contents:
    contents = _Contents()
    with path.open("w+b") as raw, h5py.File(raw, "w") as file:
        for each in tracked(placed, "reading"):
            source = each.found.open(options, classes)
            next(source.chunks()).require_labels()
            parts = 0
            for parts, tile in enumerate((tile for tile in tiles(source) if not tile.strays), 1):
                name = each.found.name + (f"#{parts}" if parts > 1 else "")
                group = file.create_group(str(len(contents.scenes)))
                _store_scene(group, Scene(name, each.split, each.tags, len(tile.cloud)), tile.cloud, contents)
            if not parts:
                raise PmfrError(f"{each.found.path}: has no point with finite coordinates")
    return contents


def _store_scene(group: h5py.Group, scene: Scene, cloud: Cloud, contents: _Contents) -> None:
    labels, content = cloud.require_labels().astype(np.int32), hashlib.sha256()
    for name, values in [("xyz", cloud.xyz), ("rgb", cloud.rgb), ("labels", labels)]:
        if values is not None:
            group[name] = values = np.ascontiguousarray(values)
            content.update(values.data)
    cells = millimetres(cloud.xyz, np.zeros(3))
    # Blind to order and format, so a copy of a training scene under another name is caught too.
    twin = contents.shapes.setdefault((len(cloud), int(morton_codes(cells).sum())), scene)
    if twin.split != scene.split:
        raise PmfrError(f"{twin.name} ({twin.split}) and {scene.name} ({scene.split}) are one scene in two splits")
    codes, counts = np.unique(labels, return_counts=True)
    contents.codes.setdefault(scene.split, Counter()).update(dict(zip(codes.tolist(), counts.tolist(), strict=True)))
    contents.scenes.append(scene)
    contents.hashes.append(content.hexdigest())
    contents.colourless += [scene.name] if cloud.rgb is None else []
    if scene.split == "train":
        contents.longest = max(contents.longest, float(np.ptp(bounds(cells), axis=0)[:2].max() / 1000))


def _checked_classes(classes: ClassTable | None, codes: dict[str, Counter[int]]) -> ClassTable:
    everywhere = sum(codes.values(), Counter[int]())
    classes = classes or ClassTable.from_codes(everywhere)
    unlisted = {code: count for code, count in sorted(everywhere.items()) if not any(code in c.codes for c in classes)}
    if len(unlisted) == len(everywhere):
        raise PmfrError(f"none of the codes found ({', '.join(map(str, unlisted))}) belongs to a class")
    if unlisted:
        log.info("ignored: %s points with the codes %s", f"{sum(unlisted.values()):,}", ", ".join(map(str, unlisted)))
    for each in classes:
        if any(map(everywhere.get, each.codes)) and not any(map(codes.get("train", everywhere).get, each.codes)):
            log.warning("class %s is in no training scene, so its points will count as errors", each.name)
    return classes


def _store_blocks(dataset: PreparedSet) -> dict[str, object]:
    sampler = dataset.fit_sampler(BlockSampler, {}, {})
    count = dataset.write_samples(dataset.root, dataset.scenes, sampler)
    log.info("%s blocks of %s", f"{count:,}", sampler.describe())
    return sampler.storage_key()


def _describe(roots: list[Path]) -> str:
    if (roots[0] / SOURCE_FILE).is_file():
        return str(read_json(roots[0] / SOURCE_FILE)["description"])
    return roots[0].resolve().name if roots[0].is_dir() else roots[0].resolve().parent.name
