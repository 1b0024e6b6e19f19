"""The MFF-A paper's Algorithm 1: one catenary scene for each support, cut from a raw survey."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from data_prep.boxes import WIDTH, between, overhead
from data_prep.cloud import Cloud, Origin
from data_prep.corridor import Corridor, Stretch, open_corridor
from data_prep.datasets.sources import SOURCE_FILE, ReadOptions
from data_prep.errors import PmfrError
from data_prep.files import atomic, check_output, write_json
from data_prep.scan import write_cloud
from data_prep.support_search import find_supports
from data_prep.workers import all_results

FORMAT_VERSION = 1
LONGEST_HALF_SPAN = 35.0
_STRETCH = 500


def extract(
    paths: Sequence[str | Path],
    trajectory: str | Path,
    out: str | Path,
    width: float = WIDTH,
    options: ReadOptions = ReadOptions(),  # noqa: B008 - frozen
    crs: str | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> tuple[list[Path], list[str]]:
    """Write a LAZ scene from mid-span to mid-span for each support. Returns them, and why any tile was not read."""
    out, trajectory = Path(out), Path(trajectory)
    if not 5.2 <= width <= 50:
        raise PmfrError(f"expected a width from 5.2 to 50 m, received {width}")
    check_output(out, overwrite, [*map(Path, paths), trajectory], marker=SOURCE_FILE)
    with open_corridor(paths, trajectory, out, options, width, crs, scheduler) as corridor:
        scenes: dict[str, dict[str, float]] = {}
        for found in all_results(partial(_cut_scenes, corridor), corridor.stretches(_STRETCH), scheduler):
            scenes |= found
        if not scenes:
            raise PmfrError(f"{trajectory}: no support was found along it")
        scenes = dict(sorted(scenes.items()))
        with atomic(out) as draft:
            draft.mkdir()
            for name in scenes:
                shutil.move(corridor.work / name, draft / name)
            facts = {"description": f"scenes cut along {trajectory.name}", "scenes": scenes, "unread": corridor.broken}
            write_json(draft / SOURCE_FILE, {"format_version": FORMAT_VERSION} | facts)
    return [out / name for name in scenes], corridor.broken


def _cut_scenes(corridor: Corridor, stretch: Stretch) -> dict[str, dict[str, float]]:
    kept = corridor.read(stretch, margin=2 * LONGEST_HALF_SPAN + 10)
    kept = kept[overhead(kept)]
    supports, scenes, units = np.array([-np.inf, *find_supports(kept), np.inf]), {}, corridor.origin.metres_per_unit
    for before, along, after in zip(supports, supports[1:], supports[2:], strict=False):
        if not stretch.start <= along < stretch.end:
            continue
        back, ahead = (min(LONGEST_HALF_SPAN, span / 2) for span in (along - before, after - along))
        own, place = between(kept, along - back, along + ahead), corridor.routes[stretch.track - 1].at(along)[0]
        cloud = Cloud(
            (own["xyz"] / units).round(6),
            own["rgb"] if corridor.all_have("colour") else None,
            own["label"] if corridor.all_have("labels") else None,
            {"intensity": own["intensity"]},
            Origin(crs=corridor.origin.crs),
        )
        chainage = float(corridor.routes[0].locate(place[None])[1][0])
        name = f"track{stretch.track}_{chainage:07.0f}m.laz"
        write_cloud(corridor.work / name, cloud, overwrite=True)
        x, y, _ = (place / units).round(2)
        scenes[name] = {"chainage_m": round(chainage, 2), "x": x, "y": y}
    return scenes
