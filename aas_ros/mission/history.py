"""The sum of a mission's records: readings, tracks and tallies.

A live mission, a resumed one and a report all feed this the same records, so they agree.
"""

import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from aas_ros.core.errors import InputError
from aas_ros.core.track import segment_length
from aas_ros.mission.records import EARLIER, Change, Cut, Decision, Mark, Place, Record, Sample, Tally
from aas_ros.mission.sensors.recording import Readings, Recording
from aas_ros.mission.site import Point, Site
from aas_ros.settings import Settings, Target


class Track:
    """Where one boat has been, and how much of its budget that took."""

    def __init__(self) -> None:
        self.places: list[Place] = []
        self.distance = 0.0

    def add(self, place: Place) -> None:
        if self.places:
            self.distance += math.hypot(place.x - self.places[-1].x, place.y - self.places[-1].y)
        self.places.append(place)

    @property
    def home(self) -> Point | None:
        return (self.places[0].x, self.places[0].y) if self.places else None

    @property
    def used(self) -> float:
        return self.places[-1].used if self.places else 0.0

    def at(self, time: float) -> Point | None:
        """The position at a time within the track."""
        index = bisect(self.places, time, key=lambda place: place.time)
        if not 0 < index < len(self.places):
            return None
        a, b = self.places[index - 1 : index + 1]
        share = (time - a.time) / (b.time - a.time)
        return a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)


class History:
    def __init__(self, targets: Iterable[Target], segment_length: float, under_way: bool = True) -> None:
        self.segment_length, self.under_way = segment_length, under_way
        self.recordings = {target.name: Recording(segment_length) for target in targets}
        self.tracks: dict[str, Track] = defaultdict(Track)
        self.tallies: dict[str, list[Tally]] = {name: [] for name in self.recordings}
        self.flagged: dict[str, set[int]] = {name: set() for name in self.recordings}  # as of the last tally
        self.goals: dict[str, Point] = {}  # sent, and not halted since
        self.marks: list[Mark] = []
        self.last_time = -math.inf
        self.started = False
        self.ending = ""
        self._stops = 0

    @classmethod
    def new(cls, settings: Settings, site: Site) -> "History":
        """An empty one, with segments that suit how far the boats can go."""
        if not settings.targets:
            raise InputError("targets must list what to measure, such as [oxygen]")
        ranges = [(boat.speed * 60 * boat.endurance_minutes, boat.endurance_metres) for boat in settings.boats]
        distance = sum(min(by_time, metres or by_time) for by_time, metres in ranges)
        return cls(settings.targets, float(segment_length(site.regions, distance)), settings.under_way)

    def add(self, record: Record) -> None:
        """Fold in the next record."""
        if isinstance(record, Sample):
            recording = self.recordings[record.target]
            recording.add(record.boat, record.time, record.x, record.y, record.value, record.rejected)
            if record.boat == EARLIER:
                return
        elif isinstance(record, Place):
            self.tracks[record.boat].add(record)
        elif isinstance(record, Cut):
            were_open = [recording.cut(record.boat) for recording in self.recordings.values()]
            if record.boat == EARLIER:
                return
            self._stops += any(were_open)
        elif isinstance(record, Tally):
            self.tallies[record.target].append(record)
            self.flagged[record.target] ^= {*record.raised, *record.dropped}
        elif isinstance(record, Decision):
            if record.action == "go":
                self.goals[record.boat] = (record.x, record.y)
            elif record.action == "halt":
                self.goals.pop(record.boat, None)
        elif isinstance(record, Change) and not record.boat:
            self.started = True
            self.ending = record.reason if record.state == "finished" else ""
        if record.time > self.last_time:
            self.last_time = record.time

    def cut_all(self) -> None:
        """Close every open segment, when no more readings will come."""
        for recording in self.recordings.values():
            recording.cut()

    def snapshot(self) -> dict[str, Readings]:
        """A copy of each target's usable readings, for the estimator."""
        return {name: recording.readings() for name, recording in self.recordings.items()}

    @property
    def accepted(self) -> int:
        """Usable readings, over all targets."""
        return sum(recording.count for recording in self.recordings.values())

    @property
    def refused(self) -> Counter[str]:
        """The other readings, by reason."""
        each = (recording.refused for recording in self.recordings.values())
        return sum((Counter({reason: len(rows) // 4 for reason, rows in one.items()}) for one in each), Counter())

    @property
    def segment_count(self) -> int:
        """Closed segments, over all targets. The verdicts can change only when this does."""
        return sum(recording.segment_count for recording in self.recordings.values())

    @property
    def samples(self) -> int:
        """What `max_samples` counts."""
        return max(each.segment_count for each in self.recordings.values()) if self.under_way else self._stops

    @property
    def visited(self) -> list[Point]:
        """A few places of each track, from the first to the last: enough to tell which waters the boats were in."""
        tracks = [track.places for track in self.tracks.values()]
        return [(place.x, place.y) for places in tracks for place in places[:: 1 + len(places) // 4] + places[-1:]]

    def lingering(self, boat: str, seconds: float) -> list[Point]:
        """Where those of a boat's segments began that have been open for longer than `seconds`."""
        return [origin for each in self.recordings.values() if (origin := each.lingering(boat, seconds))]

    def readings(self, target: str) -> np.ndarray:
        """(n, 4): time, x, y and value of this mission's usable readings."""
        readings = self.recordings[target].readings()
        return readings.table[~readings.earlier]

    def track(self, boat: str) -> np.ndarray:
        """(n, 2) positions."""
        return np.array([(place.x, place.y) for place in self.tracks[boat].places]).reshape(-1, 2)
