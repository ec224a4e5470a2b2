"""A survey from a ROS 2 bag, with no ROS installation."""

from array import array
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from aas_ros.core.errors import InputError
from aas_ros.io.message_fields import FieldPath
from aas_ros.io.surveys import ReadOptions, Survey, place_on_track, read_track
from aas_ros.io.tables.times import Timestamps
from aas_ros.io.tracks import GpsTrack

FIX = "sensor_msgs/msg/NavSatFix"
Pick = Callable[[Any], tuple[float, ...]]


def is_bag(path: Path) -> bool:
    return path.suffix.lower() in (".db3", ".mcap") or (path / "metadata.yaml").is_file()


def read_bag(path: Path, value: str, options: ReadOptions, code_field: str = "parameters") -> Survey:
    """`value` is TOPIC, TOPIC:FIELD, or TOPIC:FIELD:CODE for an array picked by code.

    Every message is timed by its arrival at the recorder, the one clock that all topics share.
    """
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as bag:
            picks = {"value": _channel(bag, value, code_field)}
            if options.immersion and options.immersion.casefold() != "none":
                picks["immersion"] = _channel(bag, options.immersion, code_field)
            if not options.track:
                picks["position"] = _position_topic(bag, options.position_topic), _degrees
            series = _read(bag, picks)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:  # each kind of storage, compression and message has errors of its own
        raise InputError(f"{path} cannot be read as a ROS 2 bag: {' '.join(str(error).split())[:200]}") from error

    times, values = series["value"]
    wet = np.ones(len(times), bool)
    if "immersion" in series:
        wet = ~(np.interp(times, *series["immersion"]) <= options.immersion_above)
    nowhere, clock = np.full(len(times), np.nan), Timestamps(times + options.clock_offset, zoned=True)
    survey = Survey(path, picks["value"][0].strip("/"), "", values, clock, nowhere, nowhere, wet)
    if options.track:
        place_on_track(survey, read_track(options.track, options), options.track)
    else:
        fixed, latitude, longitude = series["position"]
        place_on_track(survey, GpsTrack(Timestamps(fixed, zoned=True), latitude, longitude), picks["position"][0])
    return survey


def read_channels(
    path: Path, values: Sequence[str], options: ReadOptions, code_field: str = "parameters"
) -> list[Survey]:
    """One survey for each of the channels `values`."""
    return [read_bag(path, value, options, code_field) for value in values]


def _read(bag: Any, picks: dict[str, tuple[str, Pick]]) -> dict[str, np.ndarray]:
    """For each pick, a row of times and a row for each of its numbers."""
    connections = [each for each in bag.connections if each.topic in {topic for topic, _ in picks.values()}]
    found, counts = {key: array("d") for key in picks}, dict.fromkeys(picks, 0)
    problems = dict.fromkeys(picks, "it has no messages")
    total = sum(connection.msgcount for connection in connections)
    for connection, nanoseconds, data in tqdm(bag.messages(connections), "Reading", total, leave=False, disable=None):
        message = bag.deserialize(data, connection.msgtype)
        for key, (topic, pick) in picks.items():
            if topic == connection.topic:
                try:
                    found[key].extend((nanoseconds / 1e9, *pick(message)))
                    counts[key] += 1
                except InputError as error:  # a sonde may leave a code out of some messages
                    problems[key] = str(error)
    for key, count in counts.items():
        if not count:
            raise InputError(f"{picks[key][0]}: {problems[key]}")
    return {key: np.reshape(found[key], (counts[key], -1)).T for key in picks}


def _channel(bag: Any, text: str, code_field: str) -> tuple[str, Pick]:
    topic, field, code = [*text.split(":", 2), "", ""][:3]
    if code and not code.isdecimal():
        raise InputError(f"{text!r} must be TOPIC, TOPIC:FIELD or TOPIC:FIELD:CODE, with a whole number as the code")
    path = FieldPath(field or "data", int(code) if code else None, code_field)
    return _topic(list(bag.topics), topic), lambda message: (path.read(message),)


def _position_topic(bag: Any, wanted: str | None) -> str:
    topics = [name for name, topic in bag.topics.items() if topic.msgtype == FIX and topic.msgcount]
    if not topics:
        raise InputError("it has no position (no NavSatFix topic); add a GPS track with --track")
    if not wanted and len(topics) > 1:
        raise InputError(f"it has positions on {', '.join(topics)}; pick one with --position-topic")
    return _topic(topics, wanted or topics[0])


def _topic(topics: list[str], wanted: str) -> str:
    """A relative name matches in any namespace."""
    matches = [wanted] if wanted in topics else [topic for topic in topics if topic.endswith(f"/{wanted}")]
    if len(matches) != 1:
        raise InputError(f"{wanted!r} must name one of the topics {', '.join(matches or topics)}")
    return matches[0]


def _degrees(fix: Any) -> tuple[float, float]:
    return (fix.latitude, fix.longitude) if fix.status.status >= 0 else (np.nan, np.nan)
