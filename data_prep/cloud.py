"""A point cloud in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from data_prep.errors import PmfrError

Columns = dict[str, np.ndarray]
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Origin:
    """What a file says about its points, apart from their values."""

    name: str = "the cloud"
    format: str = ""
    metres_per_unit: tuple[float, float, float] = (1.0, 1.0, 1.0)
    in_degrees: bool = False
    why_unlabelled: str = ""
    las_header: Any = None
    crs: Any = None

    def require_metric(self) -> None:
        if self.in_degrees:
            raise PmfrError(f"{self.name}: its coordinates are in degrees; project it to a metric CRS first")


@dataclass(eq=False)
class Cloud:
    """`xyz` is float64 in the file's units, `rgb` is uint8, and `labels` are the user's own codes.

    `fields` holds every other column under the file's name for it, colour and label columns included.
    """

    xyz: np.ndarray
    rgb: np.ndarray | None = None
    labels: np.ndarray | None = None
    fields: Columns = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)

    def __post_init__(self) -> None:
        self.xyz = np.asarray(self.xyz, np.float64)
        if self.xyz.ndim != 2 or self.xyz.shape[1] != 3:
            raise PmfrError(f"expected xyz of shape (points, 3), received {self.xyz.shape}")
        for name, values, shape in [("rgb", self.rgb, self.xyz.shape), ("labels", self.labels, (len(self),))]:
            if values is not None and np.shape(values) != shape:
                raise PmfrError(f"expected {name} of shape {shape}, received {np.shape(values)}")
        if self.rgb is not None:
            rgb = np.asarray(self.rgb)
            self.rgb = rgb if rgb.dtype == np.uint8 else colour_bytes(rgb, np.nanmax(rgb, initial=0))
        if self.labels is not None:
            if faulty := count_non_codes(np.asarray(self.labels)):
                raise PmfrError(f"{self.origin.name}: {faulty:,} labels are not whole numbers")
            self.labels = np.asarray(self.labels, np.int64)

    def __len__(self) -> int:
        return len(self.xyz)

    def __getitem__(self, rows: np.ndarray | slice) -> "Cloud":
        return replace(
            self,
            xyz=self.xyz[rows],
            rgb=None if self.rgb is None else self.rgb[rows],
            labels=None if self.labels is None else self.labels[rows],
            fields={name: values[rows] for name, values in self.fields.items()},
        )

    def chunks(self) -> Iterator["Cloud"]:
        """A cloud is its own only chunk, so it can stand wherever a streamed `Scan` can."""
        yield self

    def require_labels(self) -> np.ndarray:
        if self.labels is None or self.origin.why_unlabelled:
            raise PmfrError(f"{self.origin.name}: {self.origin.why_unlabelled or 'has no labels'}")
        return self.labels

    def in_metres(self) -> np.ndarray:
        self.origin.require_metric()
        return self.xyz if self.origin.metres_per_unit == (1, 1, 1) else self.xyz * self.origin.metres_per_unit


def colour_bytes(rgb: np.ndarray, peak: float) -> np.ndarray:
    """Bring 0-1, 0-255 or 0-65535 colour to 0-255. `peak` is the whole file's largest value, never a chunk's."""
    scale = 255 if peak <= 1 else 1 if peak <= 255 else 1 / 256
    scaled = np.nan_to_num(rgb * np.float32(scale))
    return np.clip(scaled + (0.5 if peak <= 255 else 0), 0, 255).astype(np.uint8)


def count_non_codes(values: np.ndarray) -> int:
    """How many of the values cannot be class codes, which are whole numbers within 32 bits."""
    if values.dtype.kind not in "biuf" or values.ndim != 1:
        return len(values)
    whole = values == np.rint(values) if values.dtype.kind == "f" else True
    return int(np.count_nonzero(~(whole & (np.abs(values) < 2**31))))


def bounds(xyz: np.ndarray) -> np.ndarray:
    """The lowest and highest corner. Column by column is ten times as fast as NumPy's `axis=0`."""
    return np.array([[column.min() for column in xyz.T], [column.max() for column in xyz.T]])


def finite_rows(xyz: np.ndarray) -> np.ndarray:
    return np.isfinite(xyz[:, 0] + xyz[:, 1] + xyz[:, 2])
