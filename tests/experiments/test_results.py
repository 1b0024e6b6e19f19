import json
import shutil

from data_prep.files import file_hash
from pmfr.model_file import PACKAGED
from tests.conftest import ROOT, rows_of

RESULTS = ROOT / "results"


def test_the_committed_tables_follow_from_their_records(tmp_path, python_m):
    out = tmp_path / "results"
    for records in RESULTS.rglob("records"):
        shutil.copytree(records, out / records.relative_to(RESULTS))
    shutil.copy(RESULTS / "README.md", out)
    logged = python_m("experiments.results", "--out", out, "--work", tmp_path / "work").err
    assert not any(line.startswith(("training", "surveying", "timing")) for line in logged.splitlines())

    def tables(folder):
        files = [path for suffix in ("csv", "md", "tex") for path in folder.rglob(f"*.{suffix}")]
        return {path.relative_to(folder): path.read_text() for path in files}

    assert tables(out) == tables(RESULTS)
    assert all((RESULTS / figure.relative_to(out)).exists() for figure in out.rglob("*.png"))


def test_the_results_are_of_the_packaged_model():
    used = json.loads((RESULTS / "records/survey-seed1000.json").read_text())["SpanNet"]["model"]
    assert used == rows_of(RESULTS / "packaged_model.csv")[0]["model"] == file_hash(PACKAGED)


def test_the_folder_is_small_and_holds_no_scan_weight_or_demo_run():
    files = [path for path in RESULTS.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 15e6
    assert {path.suffix for path in files} <= {".md", ".csv", ".tex", ".png", ".pdf", ".json", ".npz"}
    assert not [path for path in files if path.suffix == ".md" and "demo" in path.read_text()]
