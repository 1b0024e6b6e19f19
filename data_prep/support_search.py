"""Finding supports without labels: they reach across the track, where wires and tunnel linings run along it."""

import numpy as np
from scipy.ndimage import maximum_filter, maximum_filter1d

from data_prep.neighbours import clusters

_SLAB, _CELL = 0.5, 0.1
_HALF_WIDTH, _LOW, _HIGH = 2.6, 4.6, 8.6
_APART = 7
_NARROWEST = 1.2
_SAME_SUPPORT = 4.0


def find_supports(kept: np.ndarray) -> list[float]:
    """How far along the route each structure is that reaches across at least _NARROWEST metres."""
    kept = kept[(np.abs(kept["offset"]) < _HALF_WIDTH) & (kept["height"] > _LOW) & (kept["height"] < _HIGH)]
    if not len(kept):
        return []
    slab = np.floor(kept["along"] / _SLAB).astype(int)
    slab += _APART - slab.min()
    cells = slab, ((kept["offset"] + _HALF_WIDTH) / _CELL).astype(int), ((kept["height"] - _LOW) / _CELL).astype(int)
    occupied = np.zeros((slab.max() + _APART + 1, cells[1].max() + 1, cells[2].max() + 1), bool)
    occupied[cells] = True
    nearby = maximum_filter(occupied, 5)
    alone = occupied & ~np.roll(nearby, _APART, 0) & ~np.roll(nearby, -_APART, 0)
    reach = maximum_filter1d(alone.any(2), 2, axis=0).sum(1) * _CELL
    along = kept["along"][alone[cells] & (reach[slab] >= _NARROWEST)]
    return [float(np.quantile(along[rows], [0.2, 0.8]).mean()) for rows in clusters(along, _SAME_SUPPORT)]
