"""Which of a file's columns are its coordinates, colour and labels."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from data_prep.cloud import Columns, count_non_codes
from data_prep.errors import PmfrError
from data_prep.progress import log

AXES = ("x", "y", "z")
COLOURS = ("red", "green", "blue")
LABEL_NAMES = ("label", "labels", "label_id", "class", "class_id", "classification", "semantic", "semantic_label")
MOST_GUESSED_CODES = 64
_EXAMPLES = {4: "x,y,z,label", 5: "x,y,z,label,confidence", 6: "x,y,z,nx,ny,nz", 7: "x,y,z,intensity,r,g,b"}
_SYNONYMS = {
    **dict(zip(("easting", "northing", "elevation"), AXES, strict=True)),
    **dict(zip(("r", "g", "b"), COLOURS, strict=True)),
    **dict(zip(("rf", "gf", "bf"), COLOURS, strict=True)),
    **{f"diffuse_{colour}": colour for colour in COLOURS},
}


class UnnamedColumnsError(PmfrError):
    def __init__(self, path: object, columns: int) -> None:
        example = _EXAMPLES.get(columns, "x,y,z,r,g,b,intensity,label")
        super().__init__(f"{path}: has {columns} columns and no header; name them, for example --columns {example}")
        self.columns = columns


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """A column's name without letter case, CloudCompare's `scalar_` prefix or a `(m)` suffix."""
    name = re.sub(r"\s*[(\[]m[)\]]$", "", name.strip().lower()).removeprefix("scalar_").replace(" ", "_")
    return _SYNONYMS.get(name, name)


def find_field(names: Iterable[str], wanted: str) -> str | None:
    matches = [name for name in names if plain_name(name) == plain_name(wanted)]
    return wanted if wanted in matches else next(iter(matches), None)


def find_fields(names: Iterable[str], wanted: Sequence[str]) -> list[str]:
    """The file's names for all of `wanted`, or none of them."""
    found = [name for each in wanted if (name := find_field(names, each))]
    return found if len(found) == len(wanted) else []


def name_columns(path: object, values: Sequence[np.ndarray], names: Sequence[str] | None) -> Columns:
    """Name a table's columns by its header or `--columns`, or else by how many there are."""
    names = names or _guess_names(path, values)
    if len(names) != len(values):
        raise PmfrError(f"{path}: has {len(values)} columns, but {len(names)} are named ({','.join(names)})")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise PmfrError(f"{path}: the column name {repeated[0]!r} is used twice; rename one with --columns")
    return dict(zip(names, values, strict=True))


def _guess_names(path: object, values: Sequence[np.ndarray]) -> list[str]:
    count = len(values)
    if count < 3:
        raise PmfrError(f"{path}: has {count} columns, and a point needs x, y and z")
    if count not in (3, 6, 7) or not _could_be_colour(values[3:6]):
        raise UnnamedColumnsError(path, count)
    names = [*AXES, *COLOURS][:count]
    if count == 7:
        few = min(MOST_GUESSED_CODES, max(3, len(values[6]) // 2))
        names.append("label" if not count_non_codes(values[6]) and len(np.unique(values[6])) <= few else "column7")
    log.info("%s: no header, read as %s", path, " ".join(names))
    return names


def _could_be_colour(channels: Sequence[np.ndarray]) -> bool:
    return not any(
        ((channel < 0) | (channel > 65535) | ((channel > 1) & (channel != np.rint(channel)))).any()
        for channel in channels
    )


def flattened(fields: Columns) -> Columns:
    """One column for each element of a LAS field that holds several."""
    flat: Columns = {}
    for name, values in fields.items():
        flat |= {name: values} if values.ndim == 1 else {f"{name}_{i}": each for i, each in enumerate(values.T)}
    return flat
