"""Joining readings to a GPS track, from tables, GPX and bags."""

import sqlite3

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from aas_ros import InputError
from aas_ros.io.bags import read_bag, read_channels
from aas_ros.io.surveys import ReadOptions, read_survey
from test.io.samples import START, stamp, write

LOCAL = "%Y-%m-%d %H:%M:%S"


def latitude(seconds):
    return 46 + seconds * 1e-5


def gpx(path, times, shown=stamp):
    points = (f'<trkpt lat="{latitude(t)}" lon="-89.5"><time>{shown(t)}</time></trkpt>' for t in times)
    return write(
        path, ['<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>', *points, "</trkseg></trk></gpx>"]
    )


def sonde(path, times, hours):
    """An export whose clock is `hours` from UTC. Each value is the true time."""
    return write(path, ["Date Time,oxygen", *(f"{stamp(t + 3600 * hours, LOCAL)},{t}" for t in times)])


def test_readings_are_placed_between_fixes_but_not_in_gaps(tmp_path):
    track = gpx(tmp_path / "a.gpx", [*range(0, 101, 5), *range(300, 401, 5)])
    export = sonde(tmp_path / "a.csv", [-1, 2, 100, 200, 333, 401], hours=-4)
    survey = read_survey(export, "oxygen", ReadOptions(track=track, timezone="UTC-4"))
    np.testing.assert_allclose(survey.latitude, latitude(np.array([np.nan, 2, 100, np.nan, 333, np.nan])), rtol=1e-12)


@pytest.mark.parametrize(("hours", "zone"), [(-4, "UTC-4"), (5.5, "UTC+5:30"), (12, "UTC+12")])
def test_clocks_that_do_not_overlap_get_the_likely_zone(tmp_path, hours, zone):
    track, export = gpx(tmp_path / "a.gpx", range(0, 1500, 10)), sonde(tmp_path / "a.csv", range(-99, 1600, 7), hours)
    with pytest.raises(InputError, match=f"do not overlap.* {abs(hours):g} h ") as error:
        read_survey(export, "oxygen", ReadOptions(track=track))
    assert str(error.value).endswith(f"--timezone {zone}")
    survey = read_survey(export, "oxygen", ReadOptions(track=track, timezone=zone))
    assert np.nanmax(np.abs(survey.latitude - latitude(survey.value))) < 1e-9


@pytest.mark.parametrize("readings", [range(0, 10_800, 30), range(3000, 4000, 30)])
def test_a_zone_is_not_assumed_just_because_the_clocks_overlap(tmp_path, readings):
    track, export = gpx(tmp_path / "a.gpx", range(0, 10_800, 20)), sonde(tmp_path / "a.csv", readings, hours=1)
    with pytest.raises(InputError, match=r"several time zones.*--timezone"):
        read_survey(export, "oxygen", ReadOptions(track=track))


def test_a_doubtful_zone_gets_a_note_and_another_day_a_refusal(tmp_path):
    track, export = gpx(tmp_path / "a.gpx", range(0, 7200, 20)), sonde(tmp_path / "a.csv", range(0, 7200, 30), -4)
    assert "1 h ahead" in read_survey(export, "oxygen", ReadOptions(track=track, timezone="UTC-5")).notes[0]
    with pytest.raises(InputError, match="3 days apart"):
        read_survey(sonde(export, range(0, 7200, 30), 72), "oxygen", ReadOptions(track=track))


def test_a_table_as_the_track_with_a_clock_offset(tmp_path):
    track = write(tmp_path / "gps.csv", [f"{START.timestamp() + t},{latitude(t)},-89.5" for t in range(100)])
    export = sonde(tmp_path / "a.csv", range(10, 90), hours=-40 / 3600)
    with pytest.raises(InputError, match=r"no header.*--track-time"):
        read_survey(export, "oxygen", ReadOptions(track=track))
    survey = read_survey(export, "oxygen", ReadOptions("2", "3", track=track, track_time="1", clock_offset=40))
    np.testing.assert_allclose(survey.latitude, latitude(survey.value), rtol=1e-12)


@pytest.mark.parametrize("zones", [{"timezone": "Europe/London"}, {"timezone": "UTC+1", "track_timezone": "+01:00"}])
def test_a_gpx_in_local_time(tmp_path, zones):
    track = gpx(tmp_path / "a.gpx", range(0, 9000, 20), lambda t: stamp(t + 3600, "%Y-%m-%dT%H:%M:%S"))
    survey = read_survey(sonde(tmp_path / "a.csv", range(9, 8900, 99), 1), "oxygen", ReadOptions(track=track, **zones))
    np.testing.assert_allclose(survey.latitude, latitude(survey.value), rtol=1e-12)


def write_bag(path, storage=StoragePlugin.SQLITE3, fix_topics=("/gps/fix",), seconds=60):
    """A sonde that reorders its coded channels, and a GPS that loses its fix after 50 s."""
    store = get_typestore(Stores.LATEST)
    store.register(get_types_from_msg("uint16[] parameters\nfloat64[] data", "sonde/msg/Reading"))
    kinds = store.types
    with Writer(path, version=9, storage_plugin=storage) as bag:
        readings = bag.add_connection("/boat/exo", "sonde/msg/Reading", typestore=store)
        fixes = [bag.add_connection(topic, "sensor_msgs/msg/NavSatFix", typestore=store) for topic in fix_topics]
        for t in range(seconds):
            header = kinds["std_msgs/msg/Header"](kinds["builtin_interfaces/msg/Time"](0, 0), "")
            status = kinds["sensor_msgs/msg/NavSatStatus"](0 if t <= 50 else -1, 1)
            fix = kinds["sensor_msgs/msg/NavSatFix"](header, status, latitude(t), -89.5, 0.0, np.zeros(9), 0)
            order = slice(None, None, (-1) ** t)
            codes, data = np.array([212, 223], np.uint16)[order].copy(), np.array([t + 0.5, float(t > 2)])[order].copy()
            sent = [(each, fix, 0) for each in fixes] + [(readings, kinds["sonde/msg/Reading"](codes, data), 5 * 10**8)]
            for connection, message, delay in sent:
                nanoseconds = (int(START.timestamp()) + t) * 10**9 + delay
                bag.write(connection, nanoseconds, store.serialize_cdr(message, connection.msgtype))
    return path


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
def test_a_bag_with_its_own_message_type(tmp_path, storage):
    survey = read_bag(write_bag(tmp_path / "bag", storage), "exo:data:212", ReadOptions(immersion="/boat/exo:data:223"))
    np.testing.assert_allclose(survey.value, np.arange(60) + 0.5)
    np.testing.assert_allclose(survey.latitude[:50], latitude(survey.value[:50]), rtol=1e-12)
    assert np.isnan(survey.latitude[50:]).all()
    assert survey.wet.tolist() == 3 * [False] + 57 * [True]


@pytest.mark.parametrize(
    ("value", "fix_topics", "cause"),
    [
        ("/oxygen", ["/fix"], "one of the topics .*/boat/exo"),
        ("exo", ["/fix"], "data is an array"),
        ("exo:level", ["/fix"], "no field level"),
        ("exo:data:7", ["/fix"], "no code 7"),
        ("exo:data:212", [], "no position"),
        ("exo:data:212", ["/a", "/b"], "/a, /b; pick one with --position-topic"),
    ],
)
def test_what_a_bag_lacks_is_named(tmp_path, value, fix_topics, cause):
    with pytest.raises(InputError, match=cause):
        read_bag(write_bag(tmp_path / "bag", fix_topics=fix_topics), value, ReadOptions())


def test_a_damaged_bag_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot be read as a ROS 2 bag"):
        read_bag(write(tmp_path / "a.db3", ["not a database"]), "exo", ReadOptions())


def test_several_channels_and_a_depth_from_one_bag(tmp_path):
    oxygen, wet = read_channels(
        write_bag(tmp_path / "bag"), ["exo:data:212", "exo:data:223"], ReadOptions(depth="exo:data:223")
    )
    np.testing.assert_array_equal([oxygen.value, oxygen.depth], [np.arange(60) + 0.5, wet.value])
    assert oxygen.columns == "Topics of bag: readings exo:data:212; depth exo:data:223; position from /gps/fix."


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
@pytest.mark.parametrize("damage", ["none", "cut", "zeros"])
def test_a_bag_after_a_power_cut_gives_its_whole_messages(tmp_path, storage, damage):
    bag = write_bag(tmp_path / "bag", storage, seconds=600)
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    whole = file.read_bytes()
    kept = whole if damage == "none" else whole[: len(whole) * 6 // 10]
    file.write_bytes(left := kept.ljust(len(whole), b"\0") if damage == "zeros" else kept)
    file.with_stem("bag_1").touch()  # the next file of a split bag
    values = read_bag(bag, "exo:data:212", ReadOptions()).value
    assert len(values) == 600 if damage == "none" else 200 < len(values) < 500
    np.testing.assert_array_equal(values, np.arange(len(values)) + 0.5)
    assert file.read_bytes() == left


def test_messages_that_wait_in_a_write_ahead_log_are_read(tmp_path):
    (file,) = write_bag(tmp_path / "bag").glob("*.db3")
    recorder = sqlite3.connect(file)
    recorder.executescript(
        "CREATE TABLE late AS SELECT * FROM messages WHERE id > 20; DELETE FROM messages WHERE id > 20;"
        "PRAGMA journal_mode = WAL; INSERT INTO messages SELECT * FROM late"
    )
    assert len(read_bag(file.parent, "exo:data:212", ReadOptions()).value) == 60
    recorder.close()


def test_a_humble_bag_takes_its_custom_type_from_a_msg_file(tmp_path):
    (file,) = write_bag(tmp_path / "bag").glob("*.db3")
    database = sqlite3.connect(file)
    database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    database.close()
    with pytest.raises(InputError, match=r"does not define sonde/msg/Reading; give Reading\.msg.*--message-types"):
        read_bag(file.parent, "exo:data:212", ReadOptions())
    (folder := tmp_path / "src" / "msg").mkdir(parents=True)
    write(folder / "Reading.msg", ["Codes codes  # laid out as the array itself is", "float64[] data"])
    write(folder / "Codes.msg", ["uint16[] parameters"])
    survey = read_bag(file.parent, "exo:data:212", ReadOptions(message_types=(folder.parent,)), "codes.parameters")
    np.testing.assert_array_equal(survey.value, np.arange(60) + 0.5)


def test_a_wild_fix_does_not_drag_the_readings_beside_it(tmp_path):
    rows = (f"{stamp(t)},{latitude(t) + (t == 50)},-89.5" for t in range(0, 101, 5))
    options = ReadOptions(track=write(tmp_path / "gps.csv", ["time,lat,lon", *rows]), timezone="UTC")
    survey = read_survey(sonde(tmp_path / "a.csv", range(100), 0), "oxygen", options)
    np.testing.assert_allclose(survey.latitude, latitude(survey.value), rtol=1e-12)


def test_a_gpx_without_points_is_named(tmp_path):
    with pytest.raises(InputError, match="no positions with times"):
        read_survey(sonde(tmp_path / "a.csv", range(9), 0), "oxygen", ReadOptions(track=gpx(tmp_path / "a.gpx", [])))
