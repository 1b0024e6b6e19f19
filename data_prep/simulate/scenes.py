"""Labelled catenary scenes with the mix and split of the paper's Table 1."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, fields, replace
from pathlib import Path

import numpy as np

from data_prep.classes import OCS
from data_prep.cloud import Cloud
from data_prep.datasets.sources import CLASSES_FILE, GEOMETRY, SOURCE_FILE
from data_prep.errors import PmfrError
from data_prep.files import atomic, check_output, write_csv, write_json, write_text
from data_prep.progress import tracked
from data_prep.scan import write_cloud
from data_prep.simulate import VERSION
from data_prep.simulate.line import Truth, build_line
from data_prep.simulate.scanner import draw_scanner, scan

TABLE_1 = {"train": (55, 15), "val": (11, 4), "test": (2, 1)}
"""Single-arm and double-arm scenes in each split."""
FURTHER_TESTS = (11, 4)
SINGLE_ARM_POINTS = 520_000
PAPER_DENSITY = 28.0
"""What gives the paper's SINGLE_ARM_POINTS on average, in multiples of its scanner's density at 60 km/h."""


def simulate_scene(seed: int, number: int, double_arm: bool, density: float = 1.0) -> tuple[Cloud, list[Truth]]:
    """One scene and its true geometry, which does not depend on `density`, a share of the paper's."""
    if not 0.005 <= density <= 4:
        raise PmfrError(f"expected a density from 0.005 to 4 times the paper's, received {density}")
    shape, sensor, looks = np.random.default_rng([seed, number]).spawn(3)
    line = build_line(shape, double_arm)
    alignment = line.tracks[0].alignment
    along, _ = alignment.locate(line.rods["centre"])
    rods = line.rods[(along > line.start - 0.5) & (along < line.end + 0.5)]
    track, stretch = line.tracks[sensor.integers(2)], (line.start - 15, line.end + 15)
    xyz, labels = scan(rods, track, stretch, draw_scanner(sensor), density * PAPER_DENSITY, sensor)
    chainage, height = alignment.locate(xyz)
    kept = looks.permutation(np.flatnonzero((chainage >= line.start) & (chainage < line.end) & (height >= line.floor)))
    place = np.round(shape.uniform([400_000, 3_400_000, 0], [600_000, 3_700_000, 300]))
    truth = [replace(each, x=each.x + place[0], y=each.y + place[1], z=each.z + place[2]) for each in line.truth]
    return Cloud((xyz[kept] + place).round(3), _colours(chainage[kept], looks), labels[kept]), truth


def _colours(chainage: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A camera sees mostly sky behind thin parts, so colour follows the light along the line and never the part."""
    light = rng.uniform(5, 20) if rng.random() < 0.15 else rng.uniform(70, 190)
    clouds = 1 + 0.2 * np.sin(chainage / rng.uniform(2, 12) + rng.uniform(0, 2 * np.pi))
    grey = light * clouds * rng.normal(1, 0.15, len(chainage))
    rgb = grey[:, None] * rng.uniform(0.85, 1.15, 3) + rng.normal(0, 3, (len(grey), 3))
    return rgb.clip(0, 255).astype(np.uint8)


def simulate_scenes(
    out: str | Path,
    seed: int = 1,
    density: float = 1.0,
    counts: dict[str, tuple[int, int]] = TABLE_1,
    overwrite: bool = False,
    test_seed: int | None = None,
) -> None:
    """Write `<split>/<single|double>_<number>.laz`, the classes file and the true geometry.

    With a `test_seed`, the test split is FURTHER_TESTS scenes from that seed.
    """
    counts = counts if test_seed is None else counts | {"test": FURTHER_TESTS}
    out = Path(out)
    check_output(out, overwrite, marker=SOURCE_FILE)
    plan = [
        (split, arm)
        for split, pair in counts.items()
        for arm, n in zip(("single", "double"), pair, strict=True)
        for _ in range(n)
    ]
    with atomic(out) as draft, ThreadPoolExecutor(2) as pool:

        def make(number: int) -> list[tuple[object, ...]]:
            split, arm = plan[number]
            own_seed = test_seed if split == "test" and test_seed is not None else seed
            cloud, truth = simulate_scene(own_seed, number, arm == "double", density)
            write_cloud(draft / split / f"{arm}_{number:03}.laz", cloud)
            return [
                (f"{arm}_{number:03}", *(round(v, 4) if isinstance(v, float) else v for v in astuple(each)))
                for each in truth
            ]

        made = pool.map(make, range(len(plan)))
        rows = [row for _ in tracked(plan, "simulating") for row in next(made)]
        write_csv(draft / GEOMETRY, [("scene", *(field.name for field in fields(Truth))), *rows])
        write_text(draft / CLASSES_FILE, OCS.to_toml())
        write_json(draft / SOURCE_FILE, {"description": describe_simulation(seed, density, test_seed)})


def describe_simulation(seed: int, density: float, test_seed: int | None = None) -> str:
    tests = "" if test_seed is None else f", {sum(FURTHER_TESTS)} test scenes from seed {test_seed}"
    return f"simulated OCS scenes (simulator {VERSION}, seed {seed}, {density:g} of the paper's density{tests})"
