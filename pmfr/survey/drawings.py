"""The fitted components as OBJ and DXF: wires and rails as lines, tubes and steady arms as solids."""

from pathlib import Path

import numpy as np

from data_prep.cloud import UP
from pmfr.survey.supports import Row

_TUBE_SIDES = 12


def write_drawings(stem: Path, parts: list[Row]) -> None:
    from ezdxf.addons import r12writer

    with stem.with_suffix(".obj").open("w", encoding="utf-8") as obj, r12writer(str(stem.with_suffix(".dxf"))) as dxf:
        written = 0
        for part in parts:
            layer = part["name"].replace(" ", "_")
            vertices, faces = _solid(part["path"], part["size"]) if len(part["size"]) else (part["path"], None)
            obj.write(f"o {layer}_track{part['track']}_{part['chainage_m']:.0f}m\n")
            np.savetxt(obj, vertices, "v %.4f %.4f %.4f")
            if faces is None:
                obj.write(f"l {' '.join(map(str, written + 1 + np.arange(len(vertices))))}\n")
                dxf.add_polyline(vertices.tolist(), layer=layer)
            else:
                np.savetxt(obj, written + 1 + faces, "f %d %d %d %d")
                dxf.add_polyface(vertices.tolist(), faces.tolist(), layer=layer)
            written += len(vertices)


def _solid(ends: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and four-sided faces of a tube of one `size`, or of a box of two."""
    along = (ends[1] - ends[0]) / np.linalg.norm(ends[1] - ends[0])
    level = np.cross(along, UP) / np.hypot(*along[:2])
    turn = 2 * np.pi * (np.arange(_TUBE_SIDES if len(size) == 1 else 4) + 0.5) / (_TUBE_SIDES if len(size) == 1 else 4)
    outline = np.c_[np.cos(turn), np.sin(turn)]
    ring = (outline if len(size) == 1 else np.sign(outline)) * size / 2 @ [level, np.cross(along, level)]
    here, after = np.arange(len(ring)), np.roll(np.arange(len(ring)), -1)
    fan = np.array([[0, first, first + 1, first + 2] for first in range(1, len(ring) - 2, 2)])
    faces = np.r_[np.c_[here, after, after + len(ring), here + len(ring)], fan[:, ::-1], fan + len(ring)]
    return np.r_[ends[0] + ring, ends[1] + ring], faces
