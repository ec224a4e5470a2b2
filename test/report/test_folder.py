"""Results never replace an input, and old and new results never mix."""

import json
from pathlib import Path

import pytest

from aas_ros.core.errors import InputError
from aas_ros.report.folder import written_aside
from test.io.samples import LAKE, refusal, write_geojson, write_survey

OLD = {"a.csv": "old", "summary.json": "old", "notes.txt": "mine"}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def replace_results(out):
    with written_aside(out) as folder:
        for name in ("summary.json", "a.csv", "z.csv"):
            (folder / name).write_text("new")


@pytest.fixture
def out(tmp_path):
    for name, text in OLD.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_a_full_disk_leaves_the_old_result(out):
    with pytest.raises(OSError, match="No space"), written_aside(out) as folder:
        (folder / "a.csv").write_text("new")
        raise OSError(28, "No space left on device")
    assert contents(out) == OLD and len(list(out.iterdir())) == 3


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("step", range(5))
def test_ctrl_c_at_any_move_leaves_the_old_result(out, monkeypatch, step, moved):
    move, steps = Path.replace, iter(range(99))

    def interrupted(source, destination):
        now = next(steps)
        if now != step or moved:
            move(source, destination)
        if now == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        replace_results(out)
    assert contents(out) == OLD


def test_at_no_moment_are_old_and_new_mixed_and_the_summary_marks_a_whole_result(out, monkeypatch):
    move, seen = Path.replace, []
    monkeypatch.setattr(Path, "replace", lambda *paths: (move(*paths), seen.append(contents(out))))
    replace_results(out)
    assert not any({"old", "new"} <= set(files.values()) for files in seen)
    assert ["summary.json" in files for files in seen] == [False] * 4 + [True]
    assert contents(out) == {"a.csv": "new", "z.csv": "new", "summary.json": "new", "notes.txt": "mine"}


def test_a_folder_with_a_results_name_is_kept(out):
    (out / "z.csv").mkdir()
    with pytest.raises(InputError, match="is a folder"):
        replace_results(out)
    assert contents(out) == OLD and (out / "z.csv").is_dir()


@pytest.mark.parametrize("command", ["analyse", "simulate"])
@pytest.mark.parametrize(
    ("key", "name"),
    [("area.regions", "regions.geojson"), ("area.keep_out", "track.geojson"), ("oxygen.hints", "estimate.tif")],
)
def test_a_file_that_the_mission_names_is_not_replaced_even_through_a_link(tmp_path, command, key, name):
    (tmp_path / "data").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "data")
    before = write_geojson(tmp_path / "data" / name, ("Bay", LAKE)).read_text()
    lake, mission = write_geojson(tmp_path / "lake.geojson", ("Lake", LAKE)), tmp_path / "mission.yaml"
    settings = {"area.file": lake.name, "targets": ["oxygen"], "oxygen.below": 5, key: f"data/{name}"}
    mission.write_text(json.dumps({"/**": {"ros__parameters": settings}}))
    inputs = [write_survey(tmp_path / "survey.csv"), "--mission"] if command == "analyse" else []
    assert "would replace" in refusal(command, *inputs, mission, "--out", tmp_path / "link", "--overwrite")
    assert contents(tmp_path / "data") == {name: before}
