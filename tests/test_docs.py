import re
import shlex

import pytest

from data_prep import read_cloud, write_cloud
from pmfr.survey.limits import read_limits
from tests.conftest import ROOT, examples, rows_of
from tests.toy import toy_scene, write_modelnet, write_objects, write_pointnet_set


def test_the_walk_through_runs(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate("abc"):
        write_cloud(f"scans/{name}.laz", toy_scene(seed))
    for line in examples("docs/own-data.md", "sh")[0].splitlines():
        quick = ["--steps", 2, "--preset", "demo", "--model", "pointnet"] * line.startswith("pmfr train")
        cli(*shlex.split(line)[1:], *quick)
    exec(*examples("docs/own-data.md", "python"), {})
    assert (
        read_cloud("labelled.ply").fields["scalar_prediction"] == read_cloud("labelled.laz").fields["prediction"]
    ).all()


def test_the_example_network_builds():
    exec(*examples("docs/adding-a-network.md", "python"), names := {})
    assert names["SPEC"].build(5, 64, 9).output_shape == (None, 64, 5)


def test_the_survey_examples_run(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    for line in examples("docs/surveying.md", "sh")[0].splitlines():
        cli(*shlex.split(line)[1:])
    exec(*examples("docs/surveying.md", "python"), names := {})
    by_model = [float(row["stagger_mm"]) for row in rows_of(tmp_path / "survey/supports.csv")]
    assert by_model == pytest.approx([row["stagger_mm"] for row in names["result"].supports], abs=3)
    assert len(by_model) >= len(list(tmp_path.glob("scenes/*.laz"))) >= 2
    (tmp_path / "limits.toml").write_text(*examples("docs/surveying.md", "toml"))
    assert read_limits("limits.toml")["stagger_mm"] == {"min": -300, "max": 300}


def test_every_script_command_is_understood(tmp_path, monkeypatch, python_m):
    monkeypatch.chdir(tmp_path)
    write_pointnet_set(tmp_path / "s3dis", ["Area_1_office_1", "Area_2_office_1", "Area_6_office_1"], classes=13)
    for seed, split in enumerate(["train", "val", "test"]):
        write_cloud(f"ocs/{split}/{seed}.laz", toy_scene(seed))
    write_objects(tmp_path / "objects", ["line", "tower"], 12)
    write_modelnet(tmp_path / "modelnet40", "hdf5")
    write_objects(tmp_path / "scans", ["line", "tower"], 12)
    lines = "".join(examples("docs/reproducing.md", "sh")[:2] + examples("docs/classifying.md", "sh")[1:]).splitlines()
    for line in lines:
        line += " --modelnet modelnet40" * ("scans/" in line)  # The public scans are not here.
        assert "runs to train" in python_m(*shlex.split(line, comments=True)[2:], "--dry-run").out


def test_the_version_is_the_changelogs_and_the_citations(cli):
    version = cli("--version").out.split()[1]
    assert re.search(r"## (\S+)", (ROOT / "CHANGELOG.md").read_text())[1] == version
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()


def test_links_and_named_source_files_exist():
    for page in [ROOT / "README.md", ROOT / "results/README.md", *ROOT.glob("docs/*.md")]:
        text = page.read_text()
        links = [page.parent / link for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
        sources = [ROOT / name for name in re.findall(r"`(\w+/[\w/]+\.py)`", text)]
        assert [path for path in links + sources if not path.exists()] == [], page
