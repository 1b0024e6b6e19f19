"""Which split a scene belongs to, and its tags: from a manifest, S3DIS's room names, or folder names."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from data_prep.datasets.dataset import SPLITS
from data_prep.errors import PmfrError

MANIFEST = "scenes.csv"
# The paper draws seven test rooms of different types at random and does not name them.
S3DIS_TEST_ROOMS = (
    "Area_1_copyRoom_1",
    "Area_1_office_1",
    "Area_2_storage_1",
    "Area_3_lounge_1",
    "Area_4_hallway_1",
    "Area_5_conferenceRoom_1",
    "Area_5_pantry_1",
)
S3DIS_SPLITS = ("paper", "area5", "area6")
_SPLIT_NAME = re.compile(r"(?:ply_data_|\w*ocs_)?(train|val|test)(?:ing|id|idation)?(?:[ _-]?(?:data|set)s?)?[_-]?\d*")
_ARM = re.compile(r"(?<![a-z])(single|double)(?:[ _-]?arms?)?(?![a-z])")


def s3dis_area(name: str) -> int | None:
    match = re.match(r"Area_([1-6])_", name)
    return int(match[1]) if match else None


def split_named(word: str) -> str | None:
    match = _SPLIT_NAME.fullmatch(word.strip().lower())
    return match[1] if match else None


class Splitter:
    """`choice` is an S3DIS split or a manifest's path. Without it, a manifest in `folder` is used if there is one."""

    def __init__(self, folder: Path | None, choice: str | None = None) -> None:
        self._choice = choice
        self._manifest = Path(choice) if choice and choice not in S3DIS_SPLITS else None
        if not choice and folder and (folder / MANIFEST).is_file():
            self._manifest = folder / MANIFEST
        self.has_manifest = bool(self._manifest)
        self._listed = _read_manifest(self._manifest) if self._manifest else {}

    def lists(self, name: str) -> bool:
        return name in self._listed

    def place(self, name: str, folders: Sequence[str]) -> tuple[str, tuple[str, ...]]:
        """The split and tags of the scene `name`, which lies in the nested `folders`."""
        arms = _ARM.findall("/".join([*folders, name]).lower())
        split, tags = self._listed.get(name, (None, ()))
        split = split or next(filter(None, map(split_named, reversed(folders))), None)
        if (area := s3dis_area(name)) and not self._manifest and (self._choice or not split):
            if self._choice in ("area5", "area6"):
                split = "test" if self._choice == f"area{area}" else "train"
            else:
                split = "val" if area == 6 else "test" if name in S3DIS_TEST_ROOMS else "train"
        return split or "train", tags or tuple(f"{arm}-arm" for arm in arms[-1:])

    def check(self, names: Iterable[str]) -> None:
        """A misspelt name in the manifest would leave its scene in the training split."""
        names = set(names)
        if missing := sorted(self._listed.keys() - names):
            raise PmfrError(
                f"{self._manifest}: lists {len(missing)} scenes that were not found, such as {missing[0]!r}"
            )
        if self._choice in S3DIS_SPLITS and not any(map(s3dis_area, names)):
            raise PmfrError(f"the split {self._choice!r} is for S3DIS rooms, and none was found")


def describe_splits(placed: Iterable[tuple[str, tuple[str, ...]]]) -> str:
    placed, parts = list(placed), []
    for split in SPLITS:
        tags = Counter(tag for each, own in placed if each == split for tag in own)
        detail = f" ({', '.join(f'{count} {tag}' for tag, count in tags.items())})" if tags else ""
        parts.append(f"{sum(each == split for each, _ in placed)} {split}{detail}")
    return ", ".join(parts)


def _read_manifest(path: Path) -> dict[str, tuple[str | None, tuple[str, ...]]]:
    if not path.is_file():
        raise PmfrError(f"{path}: expected a manifest file, or one of the S3DIS splits {', '.join(S3DIS_SPLITS)}")
    text = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    header, *rows = csv.reader(text.split("\n"), delimiter=max(",;\t", key=text.partition("\n")[0].count))
    names = [name.strip().lower() for name in header]
    if not {"scene", "split"} <= set(names):
        raise PmfrError(f"{path}: expected the columns scene, split and optionally tags, found {header}")
    listed: dict[str, tuple[str | None, tuple[str, ...]]] = {}
    for number, cells in enumerate(rows, 2):
        row = dict(zip(names, map(str.strip, cells), strict=False))
        if not any(row.values()):
            continue
        if not (split := split_named(row.get("split", ""))):
            raise PmfrError(f"{path}: line {number} has the split {row.get('split')!r}; expected train, val or test")
        if listed.setdefault(row["scene"], (split, tuple(row.get("tags", "").split())))[0] != split:
            raise PmfrError(f"{path}: the scene {row['scene']!r} is in two splits")
    return listed
