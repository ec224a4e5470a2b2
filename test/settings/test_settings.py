import re
from pathlib import Path

import pytest

from aas_ros.core.errors import InputError
from aas_ros.io.mission_file import read_mission
from aas_ros.settings import Settings, flatten, parameters, parse, update, with_boats
from aas_ros.settings.table import parameter_tables

OXYGEN = {"targets": ["oxygen"], "oxygen": {"below": 5}}
FLEET = {**OXYGEN, "boats": ["red", "blue"], "boat": {"speed": 2}, "blue": {"speed": 1.5, "namespace": "/b"}}
DOCS = Path(__file__).parents[2] / "docs" / "parameters.md"


def test_the_docs_list_every_parameter():
    """If this fails, paste the output of `python -m aas_ros.settings.table` into the page."""
    assert parameter_tables() in DOCS.read_text(encoding="utf-8")


def test_the_examples_in_the_docs_load(tmp_path):
    examples = re.findall(
        r"```yaml\n(.*?)```", DOCS.with_name("mission-file.md").read_text(encoding="utf-8"), re.DOTALL
    )
    assert examples
    for example in examples:
        (tmp_path / "mission.yaml").write_text(example, encoding="utf-8")
        assert read_mission(tmp_path / "mission.yaml").targets


def test_every_default_passes_its_own_check():
    for name, parameter, _ in parameters(parse(OXYGEN)):
        assert parameter.check(name, parameter.default) == parameter.default


@pytest.mark.parametrize("values", [{}, OXYGEN, FLEET, {"area": {"datum": [45, -93], "file": "a.kml"}}])
def test_the_flat_form_gives_the_settings_back(values):
    assert parse(flatten(parse(values))) == parse(values)


def test_a_fleet_shares_the_boat_section_and_each_boat_has_a_namespace():
    red, blue = parse(FLEET).boats
    assert (red.speed, red.topic("odom"), blue.speed, blue.topic("odom")) == (2, "red/odom", 1.5, "/b/odom")
    assert red.topic("/clock") == "/clock"
    assert [boat.speed for boat in update(parse(FLEET), {"boat.speed": 3}).boats] == [3, 3]


def test_copies_of_a_boat_each_get_their_own_topics():
    fleet = with_boats(parse({**OXYGEN, "oxygen.topic": "/sonde/do", "boat.position_topic": "/gps/fix"}), 2)
    assert [boat.topic(fleet.targets[0].topic) for boat in fleet.boats] == ["boat1/sonde/do", "boat2/sonde/do"]
    assert parse(flatten(fleet)) == fleet
    assert with_boats(parse(OXYGEN), 1) == parse(OXYGEN)


def test_update_can_restore_a_default():
    assert update(parse({"confidence": 0.8}), {"confidence": None}) == Settings()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"confidence": 0.5}, "confidence must be above 0.5 and below 1, not 0.5"),
        ({"confidence": 90}, "confidence must be above 0.5 and below 1, not 90"),
        ({"confidence": True}, "confidence must be a number, not True"),
        ({"confidence": None}, "confidence must be a number, not empty"),
        ({"boat.speed": float("nan")}, "boat.speed must be a number (m/s), not nan"),
        ({"max_samples": 2.5}, "max_samples must be a whole number, not 2.5"),
        ({"area.datum": []}, "area.datum must be a list of two numbers, not empty"),
        ({"area.datum": [-93, 45]}, "area.datum must be [latitude, longitude] in degrees, not [-93.0, 45.0]"),
        ({"area": "lake.kml"}, "area must be a section with keys such as area.file"),
        ({"boat.link": "ardupilot"}, "boat.link must be one of goal_pose, nav2, mavros, mavlink, not 'ardupilot'"),
        ({"boat.link": "mavlink"}, "boat.connection is needed for the mavlink link"),
        ({"Confidence": 0.9}, "unknown parameter Confidence: did you mean confidence?"),
        ({"colour": 1}, "unknown parameter colour"),
        ({"algae.above": 3}, "unknown parameter algae.above: is algae missing from targets?"),
        ({"targets": ["oxygen", "ph"]}, "ph needs a limit: ph.above, ph.below or both"),
        (
            {"oxygen.above": 4},
            "all water is below 5 or above 4: to flag what is outside a range, "
            "oxygen.below must be less than oxygen.above",
        ),
        (
            {"oxygen.above": 9, "oxygen.saturation": 8},
            "oxygen.saturation must be above the limit 9, or the sensor cannot tell",
        ),
        ({"oxygen.zero_is_offline": 1}, "oxygen.zero_is_offline must be true or false, not 1"),
        ({"oxygen.valid_range": [6, 20]}, "oxygen.valid_range must be [lowest, highest] with the limit 5 in between"),
        ({"targets": ["oxygen", "area"]}, "area cannot name a target or a boat: the name is already in use"),
        ({"targets": ["o 2"]}, "targets must be names of letters, digits and _, not 'o 2'"),
        ({"boats": ["a", "b"], "oxygen.topic": "/do"}, "a and b both use /do: each boat needs its own"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(changes, message):
    with pytest.raises(InputError) as error:
        parse({**OXYGEN, **changes})
    assert str(error.value) == message


def test_a_very_long_unknown_name_gets_a_short_line():
    with pytest.raises(InputError, match="unknown parameter") as refusal:
        parse({"x" * 5000: 1})
    assert len(str(refusal.value)) < 120
