"""A whole survey: reduce the tiles, label and measure each stretch, and write the results."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np

from data_prep.boxes import WIDTH, between, overhead
from data_prep.classes import OCS, OTHERS, ClassTable
from data_prep.cloud import Cloud, Origin
from data_prep.corridor import Corridor, Stretch, open_corridor
from data_prep.datasets.sources import ReadOptions
from data_prep.errors import PmfrError
from data_prep.files import atomic, check_output, digest, file_hash, read_json, write_json, write_text
from data_prep.progress import log, progress_bar
from data_prep.workers import all_results
from pmfr.inference import shared_segmenter
from pmfr.model_file import ModelFile
from pmfr.survey import drawings, labelled, report, tables
from pmfr.survey.gauge import Gauge
from pmfr.survey.limits import read_limits
from pmfr.survey.stretch import MARGIN, measure_stretch

FORMAT_VERSION = 1
RECORD = "survey.json"
_STRETCH = 300


@dataclass(frozen=True)
class Method:
    """Without a `model`, the points' own labels are used."""

    model: Path | None
    gauge: Gauge
    folder: Path


def survey(
    paths: Sequence[str | Path],
    trajectory: str | Path,
    out: str | Path,
    model: str | Path | None = None,
    label_field: str | None = None,
    *,
    limits: str | Path | None = None,
    gauge: Gauge = Gauge(),  # noqa: B008 - frozen
    labelled_cloud: bool = False,
    columns: str | None = None,
    crs: str | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> tables.Survey:
    """As `pmfr survey`. The same call again resumes one that was stopped."""
    out, trajectory, allowed = Path(out), Path(trajectory), read_limits(limits)
    if model and label_field:
        raise PmfrError("give --model or --label-field, not both")
    file = None if label_field else ModelFile(model)
    if file:
        ocs_codes(file.classes, file.path)
    inputs = [*map(Path, paths), trajectory, *(Path(each) for each in (limits, model) if each)]
    check_output(out, overwrite, inputs, marker=RECORD)
    with open_corridor(paths, trajectory, out, ReadOptions(label_field, columns), WIDTH, crs, scheduler) as corridor:
        if file and file.metadata["sampler"]["colour"] and not corridor.all_have("colour"):
            raise PmfrError(f"{file.path}: needs colour, which the scans lack; train one with --no-colour")
        facts = {
            "labels": f"the model {model or 'packaged with pmfr'} ({file_hash(file.path)})"
            if file
            else f"the field {label_field}",
            "trajectory": trajectory.name,
            "tiles": len(corridor.files),
            "points": sum(tile["points"] for tile in corridor.tiles.values()),
            "unread": corridor.broken,
            "limits": allowed,
        } | asdict(gauge)
        folder = corridor.work / digest([facts["labels"], asdict(gauge)])
        method = Method(file.path.resolve() if file else None, gauge, folder)
        stretches = corridor.stretches(_STRETCH)
        with progress_bar("measuring", len(stretches)) as advance:
            for _ in all_results(partial(_measure, corridor, method), stretches, scheduler):
                advance(1)
        findings = [(each.track, read_json(_stored(method, each))) for each in stretches]
        result = tables.assemble(findings, corridor.routes[0], corridor.origin, allowed, corridor.broken)
        with atomic(out) as draft:
            draft.mkdir()
            tables.write_tables(draft, result)
            drawings.write_drawings(draft / "components", result.parts)
            report.write_report(draft / "report.html", result, facts, out.resolve().name)
            if labelled_cloud:
                labels = {each: _stored(method, each).with_suffix(".npy") for each in stretches}
                labelled.write_tiles(draft / "labelled", corridor, labels, scheduler)
            write_json(draft / RECORD, {"format_version": FORMAT_VERSION} | facts | {"gaps": result.gaps})
    for gap in result.gaps:
        log.warning("track %d, %.0f to %.0f m, is not measured: %s", *gap.values())
    return result


def ocs_codes(classes: ClassTable, name: object) -> dict[int, int]:
    """The OCS code for each code that a model predicts: by the classes' names, or as they are if they have none."""
    if classes.names == list(map(str, classes.codes)) and set(classes.codes) <= set(OCS.codes):
        classes = ClassTable(tuple(OCS.classes[code] for code in classes.codes))
    if classes.code_named("contact wire") is None:
        raise PmfrError(f"{name}: has no class named 'contact wire', so it cannot survey a railway")
    own = {classes.code_named(each.name): each.codes[0] for each in OCS}
    return {code: own.get(code, OTHERS) for code in classes.codes}


def with_labels(kept: np.ndarray, model: Path) -> np.ndarray:
    """The points of the fine box get the model's labels, and the rails are "others"."""
    above, kept = overhead(kept), kept.copy()
    kept["label"] = OTHERS
    if above.any():
        segmenter = shared_segmenter(model)
        codes = ocs_codes(segmenter.classes, model)
        predicted = segmenter.predict(Cloud(kept["xyz"][above], kept["rgb"][above], origin=Origin("a stretch")))
        kept["label"][above] = np.array(list(codes.values()))[segmenter.classes.indices(predicted)]
    return kept


def _stored(method: Method, stretch: Stretch) -> Path:
    return method.folder / f"{stretch.track}_{stretch.start}.json"


def _measure(corridor: Corridor, method: Method, stretch: Stretch) -> None:
    if (path := _stored(method, stretch)).exists():
        return
    kept = corridor.read(stretch, MARGIN)
    kept = with_labels(kept, method.model) if method.model else kept
    found = measure_stretch(kept, corridor.routes[stretch.track - 1], stretch.start, stretch.end, method.gauge)
    labelled.store(path.with_suffix(".npy"), between(kept, stretch.start, stretch.end))
    write_text(path, json.dumps(vars(found), default=np.ndarray.tolist))
