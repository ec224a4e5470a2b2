"""The lines of a mission log, as docs/mission-log.md describes them: one JSON object each, places in degrees."""

import json
import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, get_origin

import numpy as np
import shapely
from shapely.geometry import mapping, shape
from shapely.geometry.base import BaseGeometry

from aas_ros import __version__
from aas_ros.core.errors import InputError
from aas_ros.io.log_migration import upgrade_records, upgrade_settings
from aas_ros.mission import records as kinds
from aas_ros.mission.geo import Frame
from aas_ros.mission.records import Change, Decision, Mark, Place, Record, Revision, Sample, Tally
from aas_ros.mission.sensors.cleaning import LARGEST as LARGEST_READING
from aas_ros.mission.site import FURTHEST, Area, HintMap, Site
from aas_ros.mission.status import State
from aas_ros.settings import Settings, flatten, parse, update

FORMAT, VERSION = "aas_ros mission log", 2
TYPES: dict[str, Any] = {
    "reading": Sample,
    "position": Place,
    "launch": kinds.Launch,
    "battery": kinds.Charge,
    "recall": kinds.Recall,
    "mark": Mark,
    "cut": kinds.Cut,
    "decision": Decision,
    "state": Change,
    "verdicts": Tally,
    "revision": Revision,
}
UPGRADED = b'{"type":"format","version":2}\n'  # in a version 1 log that was resumed: the rest is version 2
NAMES = {kind: name for name, kind in TYPES.items()}
DEGREE_DIGITS = 9  # 0.1 mm, so rounding gives the millimetres back
BATCH = 10_000
LARGEST = 1e12  # of any number but a reading's value
DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    shapely.errors.ShapelyError,
)
FIELD_TYPES: dict[Any, Any] = {
    kind: {each.name: get_origin(each.type) or each.type for each in fields(kind)} for kind in NAMES
}

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


@dataclass(frozen=True)
class Header:
    """The first line: all that is needed to turn the records into verdicts."""

    settings: Settings  # with the datum and the cell size filled in
    area: Area
    segment_length: float
    simulated: bool
    version: int = VERSION

    @classmethod
    def of(cls, settings: Settings, site: Site, segment_length: float, simulated: bool) -> "Header":
        """The header of a survey that begins on this site."""
        resolved = update(settings, {"area.datum": [site.frame.latitude, site.frame.longitude], "area.cell": site.cell})
        return cls(resolved, site.area, segment_length, simulated)

    @property
    def frame(self) -> Frame:
        assert self.settings.area.datum
        return Frame(*self.settings.area.datum)

    def encode(self) -> bytes:
        """The line, with its end."""
        area = self.area
        line = {
            "format": FORMAT,
            "version": VERSION,
            "written_by": __version__,
            "simulated": self.simulated,
            "settings": flatten(self.settings),
            "segment_length": self.segment_length,
            "lake": mapping(area.lake),
            "keep_out": None if area.keep_out is None else mapping(area.keep_out),
            "regions": [{"name": name, "geometry": mapping(outline)} for name, outline in area.regions],
            "hints": [{"target": hint.target, "name": hint.name, "rows": hint.rows} for hint in area.hints],
        }
        return f"{_encode(line)}\n".encode()

    @classmethod
    def decode(cls, line: bytes, path: Path) -> "Header":
        """Read the first line of the file at `path`, in any version."""
        if FORMAT.encode() not in line[:100]:
            raise InputError(f"{path} is not a mission log")
        try:
            head = json.loads(line)
            if (version := head["version"]) > VERSION:
                raise InputError(f"it is a version {version} log: update aas_ros to read it")
            settings = parse(upgrade_settings(head["settings"]) if version < 2 else head["settings"])
            regions = [(str(region["name"]), _outline(region["geometry"])) for region in head["regions"]]
            keep_out = head["keep_out"] and _outline(head["keep_out"])
            area = Area(_outline(head["lake"]), keep_out or None, regions, list(map(_hint, head.get("hints", ()))))
            if not (settings.targets and settings.area.datum and 1e-3 < head["segment_length"] < FURTHEST):
                raise ValueError
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except DAMAGE:
            raise InputError(f"{path}: the first line of this mission log is damaged") from None
        return cls(settings, area, head["segment_length"], bool(head.get("simulated")), version)


def encode(record: Record, frame: Frame) -> bytes:
    """A record's line, with its end. `frame` is that of its local metres."""
    line: dict[str, Any] = {"type": NAMES[type(record)]}
    for name in record.__slots__:
        line[name] = getattr(record, name)
    if "x" in line:
        x, y = line.pop("x"), line.pop("y")
        degrees = [round(part, DEGREE_DIGITS) for part in frame.to_degrees(x, y)] if math.isfinite(x) else [None, None]
        line["latitude"], line["longitude"] = degrees
    if isinstance(record, Sample):
        if not math.isfinite(record.value):
            line["value"] = str(record.value)  # JSON has no such numbers
        if not record.rejected:
            del line["rejected"]
    elif isinstance(record, Revision):
        line["zones"] = {name: None if zone is None else mapping(zone) for name, zone in record.zones.items()}
    return f"{_encode(line)}\n".encode()


def decode(lines: Iterable[bytes], header: Header, path: Path) -> Iterator[Record]:
    """The records after the header, as version 2 has them. Damaged lines are passed over, with one warning."""
    numbered = enumerate(lines, start=2)
    skipped: list[int] = []
    if header.version < 2:
        old = takewhile(lambda each: each[1].strip() != UPGRADED.strip(), numbered)
        yield from upgrade_records(_records(old, header, skipped), header.settings)
    yield from _records((each for each in numbered if each[1] != UPGRADED), header, skipped)
    if skipped:
        which = f"line {min(skipped)} is" if len(skipped) == 1 else f"{len(skipped):,} lines from {min(skipped)} on are"
        logging.getLogger(__name__).warning("%s: %s incomplete or damaged; skipped", path, which)


def _records(numbered: Iterator[tuple[int, bytes]], header: Header, skipped: list[int]) -> Iterator[Record]:
    """The sound ones. The numbers of the other lines are added to `skipped`."""
    frame, targets = header.frame, {target.name for target in header.settings.targets}
    while batch := list(islice(numbered, BATCH)):
        records = {}
        for number, line in batch:
            try:
                records[number] = _record(json.loads(line), targets)
            except DAMAGE:
                skipped.append(number)
        placed = {
            number: each for number, each in records.items() if isinstance(each, Sample | Place | Decision | Mark)
        }
        x, y = frame.to_local(np.array([r.y for r in placed.values()]), np.array([r.x for r in placed.values()]))
        for (number, record), east, north in zip(placed.items(), x.tolist(), y.tolist(), strict=True):
            if abs(east) + abs(north) < FURTHEST:
                record.x, record.y = round(east, 3), round(north, 3)
            elif isinstance(record, Sample) and record.rejected:
                record.x = record.y = math.nan
            else:
                del records[number]
                skipped.append(number)
        yield from records.values()


def _record(line: dict[str, Any], targets: set[str]) -> Record:
    """Raises one of DAMAGE. Its `x` and `y` are still longitude and latitude: a whole batch is projected at once."""
    kind = TYPES[line.pop("type")]
    types, unbounded = FIELD_TYPES[kind], {}
    if "x" in types:
        degrees = line.pop("longitude"), line.pop("latitude")
        unbounded["x"], unbounded["y"] = (math.nan, math.nan) if None in degrees else map(float, degrees)
    if kind is Sample:
        unbounded["value"] = float(line.pop("value"))
        line.pop("at_least", None)  # in version 1; the estimator works it out
    for name, value in line.items():
        if not (abs(value) < LARGEST if types[name] in (float, int) else isinstance(value, types[name])):
            raise ValueError
    record = kind(**line, **unbounded)
    if isinstance(record, Sample):
        sound = record.target in targets and (record.rejected or abs(record.value) <= LARGEST_READING)
    elif isinstance(record, Tally):
        sound = record.target in targets and all(type(index) is int for index in record.raised + record.dropped)
    elif isinstance(record, Mark):
        sound = record.kind in (kinds.OBSTACLE, kinds.SHALLOWS) and record.radius > 0
    elif isinstance(record, Revision):
        record.zones, sound = (
            {name: None if zone is None else _outline(zone) for name, zone in line.get("zones", {}).items()},
            True,
        )
    else:
        sound = not isinstance(record, Change) or bool(State(record.state))
    if not sound:
        raise ValueError
    return record


def _outline(geometry: dict[str, Any]) -> BaseGeometry:
    outline = shape(geometry)
    if not (outline.area > 0 and (np.abs(shapely.get_coordinates(outline)) <= (360, 90)).all()):
        raise ValueError
    return outline


def _hint(entry: dict[str, Any]) -> HintMap:
    rows = np.array(entry["rows"], float).reshape(-1, 3)
    if not (len(rows) and (np.abs(rows) <= (360, 90, LARGEST_READING)).all()):
        raise ValueError
    return HintMap(str(entry["target"]), str(entry["name"]), tuple(map(tuple, rows.tolist())))
