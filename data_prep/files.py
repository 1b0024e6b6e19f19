"""Outputs that appear whole or not at all, and checksums."""

import csv
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from data_prep.errors import PmfrError, reading


def check_output(path: Path, overwrite: bool, inputs: Iterable[Path] = (), marker: str | None = None) -> None:
    """Refuse an output that would destroy something. A folder is only replaced if it holds our `marker` file."""
    if not path.exists():
        return
    for source in inputs:
        if source.exists() and (path.samefile(source) or path.resolve() in source.resolve().parents):
            raise PmfrError(f"{path}: the output would replace the input {source}; choose another --out")
    if path.is_dir() != (marker is not None):
        raise PmfrError(f"{path}: is a {'folder' if path.is_dir() else 'file'}; choose another --out")
    if marker and not any(path.iterdir()):
        return
    if marker and not (path / marker).exists():
        raise PmfrError(f"{path}: holds files that this command did not write; choose another --out")
    if not overwrite:
        raise PmfrError(f"{path}: already exists; pass --overwrite to replace it")


@contextmanager
def atomic(path: Path, keep_existing: bool = False) -> Iterator[Path]:
    """Yield a place to write a file or folder, which takes the place of `path` only if the block succeeds.

    `keep_existing` is for a folder that other processes may make meanwhile, with the same content, and be reading.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".partial-", dir=path.parent))
    try:
        draft = staging / path.name
        yield draft
        if draft.is_file():
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
        elif path.is_dir() and not keep_existing:
            path.rename(staging / f"{path.name}.replaced")
        draft.replace(path)
    except OSError as error:
        if keep_existing and path.is_dir():
            return
        raise PmfrError(f"{path}: not written: {os.strerror(error.errno) if error.errno else error}") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    with reading(path, "JSON"):
        return json.loads(path.read_text(encoding="utf-8"))


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def digest(value: Any) -> str:
    """A short name for a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def write_csv(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    with atomic(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        write_rows(file, rows)


def write_rows(file: TextIO, rows: Iterable[Sequence[Any]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(_not_a_formula, row) for row in rows)


def _not_a_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
