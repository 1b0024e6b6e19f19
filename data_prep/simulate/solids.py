"""Everything that the scanner can hit is a short straight rod, round or rectangular in section."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from data_prep.classes import OCS, OTHERS
from data_prep.cloud import UP

ROD = np.dtype(
    [
        ("centre", "f8", 3),
        ("axes", "f8", (3, 3)),
        ("half", "f8", 3),
        ("round", "?"),
        ("label", "u1"),
        ("returns", "f8"),
    ]
)
"""`axes` are along, across and through the rod, `half` its half sizes on them, `returns` the share of hits seen."""
_LONGEST = 0.2


class Solids:
    def __init__(self) -> None:
        self._rods: list[np.ndarray] = []

    def rods(self) -> np.ndarray:
        return np.concatenate(self._rods)

    def tube(self, name: str, path: Sequence[np.ndarray] | np.ndarray, diameter: float, returns: float = 1.0) -> None:
        for start, end in pairwise(path):
            self._add(name, start, end, (diameter, diameter), None, returns)

    def box(self, name: str, start: np.ndarray, end: np.ndarray, size: tuple[float, float], across: np.ndarray) -> None:
        """`size` is the section's width in the direction `across`, and its depth."""
        self._add(name, start, end, size, across, 1.0)

    def pieces(
        self, starts: np.ndarray, ends: np.ndarray, size: tuple[float, float], across: np.ndarray | None = None
    ) -> None:
        """Many short rods of "others" at once: round, or rectangular with their width in the directions `across`."""
        lengths = np.linalg.norm(ends - starts, axis=1)
        along = (ends - starts) / lengths[:, None]
        through = np.cross(along, [0.6, 0.0, 0.8] if across is None else across)
        through /= np.linalg.norm(through, axis=1, keepdims=True)
        rods = np.zeros(len(starts), ROD)
        rods["centre"], rods["axes"] = (starts + ends) / 2, np.stack([along, np.cross(through, along), through], 1)
        rods["half"][:, 0], rods["half"][:, 1:] = lengths / 2, np.divide(size, 2)
        rods["round"], rods["label"], rods["returns"] = across is None, OTHERS, 1
        self._rods.append(rods)

    def _add(
        self,
        name: str,
        start: np.ndarray,
        end: np.ndarray,
        size: tuple[float, float],
        across: np.ndarray | None,
        returns: float,
    ) -> None:
        length = float(np.linalg.norm(end - start))
        along = (end - start) / length
        side = across if across is not None else UP if abs(along[2]) < 0.9 else np.array([1.0, 0, 0])
        side = side - along * (side @ along)
        side = side / np.linalg.norm(side)
        rods = np.zeros(int(np.ceil(length / _LONGEST)), ROD)
        rods["centre"] = start + (np.arange(len(rods))[:, None] + 0.5) / len(rods) * (end - start)
        rods["axes"] = along, side, along[[1, 2, 0]] * side[[2, 0, 1]] - along[[2, 0, 1]] * side[[1, 2, 0]]
        rods["half"] = length / len(rods) / 2, size[0] / 2, size[1] / 2
        rods["round"], rods["label"], rods["returns"] = across is None, OCS.names.index(name), returns
        self._rods.append(rods)
