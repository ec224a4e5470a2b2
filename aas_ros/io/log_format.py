"""The lines of a mission log, as docs/mission-log.md describes them: one JSON object each, places in degrees."""

import json
import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from shapely.geometry import mapping, shape

from aas_ros import __version__
from aas_ros.core.errors import InputError
from aas_ros.mission.geo import Frame
from aas_ros.mission.records import Change, Cut, Decision, Place, Record, Sample, Tally
from aas_ros.mission.site import Area, Site
from aas_ros.settings import Settings, flatten, parse, update

FORMAT, VERSION = "aas_ros mission log", 1
TYPES: dict[str, Any] = {
    "reading": Sample,
    "position": Place,
    "cut": Cut,
    "decision": Decision,
    "state": Change,
    "verdicts": Tally,
}
NAMES = {kind: name for name, kind in TYPES.items()}
DEGREE_DIGITS = 9  # 0.1 mm, so rounding gives the millimetres back
BATCH = 10_000

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


@dataclass(frozen=True)
class Header:
    """The first line: all that is needed to turn the records into verdicts."""

    settings: Settings  # with the datum and the cell size filled in
    area: Area
    segment_length: float
    simulated: bool

    @classmethod
    def of(cls, settings: Settings, site: Site, segment_length: float, simulated: bool) -> "Header":
        resolved = update(settings, {"area.datum": [site.frame.latitude, site.frame.longitude], "area.cell": site.cell})
        return cls(resolved, site.area, segment_length, simulated)

    @property
    def frame(self) -> Frame:
        assert self.settings.area.datum
        return Frame(*self.settings.area.datum)

    def encode(self) -> bytes:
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
        }
        return f"{_encode(line)}\n".encode()

    @classmethod
    def decode(cls, line: bytes, path: Path) -> "Header":
        try:
            head = json.loads(line)
            if head["format"] != FORMAT:
                raise KeyError(FORMAT)
            if head["version"] > VERSION:
                raise InputError(f"{path} is a version {head['version']} log: update aas_ros to read it")
            keep_out = shape(head["keep_out"]) if head["keep_out"] else None
            area = Area(shape(head["lake"]), keep_out, [(r["name"], shape(r["geometry"])) for r in head["regions"]])
            return cls(parse(head["settings"]), area, head["segment_length"], head["simulated"])
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{path} is not a mission log") from None


def encode(record: Record, frame: Frame) -> bytes:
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
        for optional in ("rejected", "at_least"):
            if not line[optional]:
                del line[optional]
    return f"{_encode(line)}\n".encode()


def decode(lines: Iterable[bytes], frame: Frame, path: Path) -> Iterator[Record]:
    """The records after the header. A line cut short by a power failure is passed over, with a warning."""
    numbered = enumerate(lines, start=2)
    while batch := list(islice(numbered, BATCH)):
        records = []
        for number, line in batch:
            try:
                records.append(_record(json.loads(line)))
            except (ValueError, KeyError, TypeError, AttributeError):
                logging.getLogger(__name__).warning("%s: line %d is incomplete or damaged; skipped", path, number)
        placed = [record for record in records if isinstance(record, Sample | Place | Decision)]
        x, y = frame.to_local(np.array([r.y for r in placed], float), np.array([r.x for r in placed], float))
        for record, east, north in zip(placed, x.tolist(), y.tolist(), strict=True):
            record.x, record.y = (round(east, 3), round(north, 3)) if math.isfinite(east) else (math.nan, math.nan)
        yield from records


def _record(line: dict[str, Any]) -> Record:
    """Its `x` and `y` are still longitude and latitude: a whole batch is projected at once."""
    if "latitude" in line:
        line["x"], line["y"] = line.pop("longitude"), line.pop("latitude")
    if "value" in line:
        line["value"] = float(line["value"])
    return TYPES[line.pop("type")](**line)
