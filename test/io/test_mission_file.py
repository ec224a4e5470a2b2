from pathlib import Path

import pytest

from aas_ros.core.errors import InputError
from aas_ros.io.mission_file import read_mission

MISSION = """\
# Baie du Nord, été
/**:
  ros__parameters:
    use_sim_time: false
    area: {file: lake.geojson, cell: 50, shore_margin: 10}
    targets: [oxygen]
    oxygen: {topic: /sonde/do, field: data, unit: mg/L, below: 5, response_time: 25}
    confidence: 0.9
    boat: {link: goal_pose, position_topic: /gps/fix, speed: 1, endurance_minutes: 120}
    log_dir: ~/surveys/north_bay
"""


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, encoding="utf-8"):
        (tmp_path / "mission.yaml").write_bytes(text.encode(encoding))
        return read_mission(tmp_path / "mission.yaml")

    return write_and_read


def test_paths_are_taken_from_the_file_and_the_home_folder(read, tmp_path):
    settings = read(MISSION)
    assert (settings.area.file, settings.log_dir) == (tmp_path / "lake.geojson", Path.home() / "surveys/north_bay")
    (oxygen,), (boat,) = settings.targets, settings.boats
    assert (oxygen.topic, oxygen.below, oxygen.response_time, boat.position_topic) == ("/sonde/do", 5, 25, "/gps/fix")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same(read, encoding):
    assert read(MISSION.replace("\n", "\r\n"), encoding) == read(MISSION)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/**:", "area_search_node:"),
        ("/**:", "/lake/area_search_node:"),
        ("confidence: 0.9", "confidence: 9e-1"),
        ("cell: 50", "cell: 050"),
        ("    confidence: ", "\xa0\xa0\xa0\xa0confidence:\xa0"),
        ("link: goal_pose", "link: GOAL_POSE"),
        ("[oxygen]", "oxygen"),
        ("area: {file: lake.geojson, cell: 50,", "area.cell: 50\n    area: {file: lake.geojson,"),
        ("# Baie", "mavros:\n  ros__parameters: {fcu_url: x}\n#"),
    ],
)
def test_other_ways_to_write_it_are_the_same(read, old, new):
    assert read(MISSION.replace(old, new)) == read(MISSION)


def test_the_section_of_our_node_overrides_the_wildcard(read):
    assert read("area_search_node:\n  ros__parameters: {confidence: 0.8}\n" + MISSION).confidence == 0.8


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("confidence: 0.9", "confidence: 0.9\n    confidence: 0.8", "line 9: confidence is given twice"),
        ("confidence: 0.9", "area.cell: 20", "area.cell is given twice"),
        ("confidence: 0.9", "confidence: 0,9", "confidence must be a number, not '0,9'"),
        ("below: 5,", "below: 5,5,", "oxygen.5.*decimal comma"),
        ("endurance_minutes: 120", "endurance_minutes: 1:30", "boat.endurance_minutes must be a number"),
        ("    confidence", "\tconfidence", "line 8: not valid YAML"),
        ("    log_dir", "  log_dir", "log_dir must be indented under ros__parameters"),
        ("    log_dir", "log_dir", "log_dir must be indented under ros__parameters"),
        ("ros__parameters", "ros_parameters", "ros__parameters"),
        ("/**", "other_node", "no parameters for area_search_node"),
        (MISSION, "", "empty|no parameters"),
        (MISSION, "/**: &a {ros__parameters: *a}", "aliases refer to themselves"),
    ],
    ids=range(12),
)
def test_a_mistake_gets_one_line(read, old, new, message):
    with pytest.raises(InputError, match=message) as error:
        read(MISSION.replace(old, new))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("form", ["{{{}}}", "{{<<: [{}]}}"], ids=["nested", "merged"])
def test_aliases_that_multiply_are_refused(read, form):
    entry = "*a{n}" if "<<" in form else "k{k}: *a{n}"
    levels = [form.format(", ".join(entry.format(n=n, k=k) for k in range(9))) for n in range(12)]
    text = "".join(f"    a{n}: &a{n} {level}\n" for n, level in enumerate(["{k: 1}", *levels]))
    with pytest.raises(InputError, match="expand to more than"):
        read(MISSION + text)


def test_a_file_in_another_encoding_is_refused_with_the_line(read):
    with pytest.raises(InputError, match=r"line 1 .*save the file as UTF-8"):
        read(MISSION, "cp1252")
