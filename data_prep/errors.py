"""The one exception root, and the check that every stored format shares."""

from collections.abc import Iterator
from contextlib import contextmanager


class PmfrError(Exception):
    """Something that the user can put right. The message is one line that names the cause."""


class DivergedError(PmfrError):
    """Training gave NaN."""


@contextmanager
def reading(path: object, kind: str) -> Iterator[None]:
    """Name the file in whatever a parser raises: each library has its own exceptions for a damaged one."""
    try:
        yield
    except (PmfrError, MemoryError):
        raise
    except Exception as error:
        cause = (str(error).splitlines() or [type(error).__name__])[0][:160]
        raise PmfrError(f"{path}: cannot be read as {kind}; it may be truncated or another type ({cause})") from error


def check_version(path: object, kind: str, found: int, supported: int) -> None:
    if found > supported:
        raise PmfrError(
            f"{path}: {kind} format version {found} is newer than this pmfr reads ({supported}); upgrade it"
        )
