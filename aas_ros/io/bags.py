"""A survey from a ROS 2 bag, with no ROS installation."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from tqdm import tqdm

from aas_ros.core.errors import InputError
from aas_ros.io.bag_recovery import readable_parts, storage_files
from aas_ros.io.message_fields import FieldPath
from aas_ros.io.surveys import ReadOptions, Survey, place_on_track, read_track
from aas_ros.io.text import read_bytes
from aas_ros.io.tracks import GpsTrack, Timestamps

FIX = "sensor_msgs/msg/NavSatFix"
Pick = Callable[[Any], tuple[float, ...]]


def is_bag(path: Path) -> bool:
    """Whether `path` is a bag's folder, or one of its files."""
    return bool(storage_files(path)) or (path / "metadata.yaml").is_file()


def read_bag(path: Path, value: str, options: ReadOptions, code_field: str = "parameters") -> Survey:
    """The survey in the channel `value`: TOPIC, TOPIC:FIELD, or TOPIC:FIELD:CODE for an array picked by code."""
    return read_channels(path, [value], options, code_field)[0]


def read_channels(
    path: Path, values: Sequence[str], options: ReadOptions, code_field: str = "parameters"
) -> list[Survey]:
    """One survey for each of the channels `values`. The bag is read once.

    Every message is timed by its arrival at the recorder, the one clock that all topics share.
    """
    beside = {"depth": options.depth or "none", "immersion": options.immersion or "none"}
    beside = {role: channel for role, channel in beside.items() if channel.casefold() != "none"}
    with _opened(path) as bag:
        picks = {channel: _channel(bag, channel, code_field) for channel in (*values, *beside.values())}
        if not options.track:
            picks[FIX] = _position_topic(bag, options.position_topic), _degrees
        _add_types(bag, {bag.topics[topic].msgtype for topic, _ in picks.values()}, options.message_types)
        series = _read(bag, picks)

    if options.track:
        source, track = options.track.name, read_track(options.track, options)
    else:
        source, track = picks[FIX][0], GpsTrack(Timestamps(series[FIX][0], zoned=True), *series[FIX][1:])
    taken = "".join(f"; {role} {channel}" for role, channel in beside.items())
    surveys = []
    for value in values:
        times, readings = series[value]
        nowhere, clock = np.full(len(times), np.nan), Timestamps(times + options.clock_offset, zoned=True)
        levels = {role: np.interp(times, *series[channel]) for role, channel in beside.items()}
        wet = ~(levels.get("immersion", nowhere) <= options.immersion_above)
        survey = Survey(path, picks[value][0].strip("/"), "", readings, clock, nowhere, nowhere, wet)
        survey.depth = levels.get("depth", nowhere)
        survey.columns = f"Topics of {path.name}: readings {value}{taken}; position from {source}{track.columns}."
        place_on_track(survey, track, source)
        surveys.append(survey)
    return surveys


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """A reader of the bag. Whatever goes wrong while it is open becomes one line that names the bag."""
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError as error:
        raise InputError(f"reading {path.name} needs rosbags (pip install rosbags)") from error

    with TemporaryDirectory() as scratch:
        try:
            if not (parts := readable_parts(path, Path(scratch))):
                raise ValueError("it holds no whole message")
            with AnyReader(parts, default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as bag:  # later bags hold theirs
                yield bag
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except Exception as error:  # each kind of storage, compression and message has errors of its own
            raise InputError(f"{path} cannot be read as a ROS 2 bag: {' '.join(str(error).split())[:200]}") from error


def _add_types(bag: Any, wanted: set[str], sources: Sequence[Path]) -> None:
    """Define the `wanted` message types that the bag does not, and those within them, from a user's .msg files."""
    from rosbags.interfaces import Nodetype
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    files = [file for source in sources for file in (sorted(source.rglob("*.msg")) if source.is_dir() else [source])]
    standard, waiting = get_typestore(Stores.ROS2_HUMBLE).fielddefs, sorted(wanted)
    while waiting:
        if (name := waiting.pop()) in bag.typestore.fielddefs:
            continue
        package, _, stem = name.split("/")
        found = sorted((file for file in files if file.stem == stem), key=lambda file: package not in file.parts)
        if not (found or name in standard):
            raise InputError(
                f"it does not define {name}; give {stem}.msg, or its package's folder, with --message-types"
            )
        if name in standard:
            definition = standard[name]
        else:
            definition = get_types_from_msg(read_bytes(found[0]).decode("utf-8-sig", "replace"), name)[name]
        bag.typestore.register({name: definition})
        for _, field in definition[1]:
            item: Any = field[1][0] if field[0] in (Nodetype.ARRAY, Nodetype.SEQUENCE) else field
            if item[0] == Nodetype.NAME:
                waiting.append(item[1])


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
