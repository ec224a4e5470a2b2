"""The sum of a survey's records: readings, tracks, marks and tallies.

A live mission, a resumed one and a report all feed this the same records, so they agree.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from aas_ros.core.errors import InputError
from aas_ros.core.track import segment_length
from aas_ros.mission.boat.track import Track
from aas_ros.mission.records import (
    EARLIER,
    SHALLOWS,
    Change,
    Cut,
    Decision,
    Launch,
    Mark,
    Record,
    Revision,
    Sample,
    Tally,
)
from aas_ros.mission.sensors.recording import Readings, Recording
from aas_ros.mission.site import Point, Site
from aas_ros.mission.status import State
from aas_ros.settings import Settings, Target

# However fine the grid, a segment is no shorter than about the error of a GPS, except in a very small pond.
LEAST_SEGMENT_METRES, LEAST_SEGMENTS_ACROSS = 4.0, 30


class History:
    """`segment_length` is the metres of track that are merged into one observation."""

    def __init__(self, targets: Iterable[Target], segment_length: float, under_way: bool = True) -> None:
        self.segment_length, self.under_way = segment_length, under_way
        self.recordings = {target.name: Recording(segment_length) for target in targets}
        self.tracks: dict[str, Track] = defaultdict(Track)
        self.tallies: dict[str, list[Tally]] = {name: [] for name in self.recordings}
        self.flagged: dict[str, set[int]] = {name: set() for name in self.recordings}  # as of the last tally
        self.marks: list[Mark] = []
        self.bars: list[Decision] = []  # goals that a navigator aborted
        self.revisions: list[Revision] = []
        self.phase = State.WAITING  # the mission's last logged state
        self.ending = ""  # why the last trip ended, if it has
        self.last_time = -math.inf
        self.last_work = -math.inf  # the time of the last start or usable reading
        self._stops = 0
        self._samples_before = self._marks_before = 0  # this trip

    @classmethod
    def new(cls, settings: Settings, site: Site) -> "History":
        """An empty one, with segments that suit how far the boats can go."""
        if not settings.targets:
            raise InputError("targets must list what to measure, such as [oxygen]")
        ranges = [(boat.speed * 60 * boat.endurance_minutes, boat.endurance_metres) for boat in settings.boats]
        distance = sum(min(by_time, metres or by_time) for by_time, metres in ranges)
        least = min(LEAST_SEGMENT_METRES, math.sqrt(site.lake.area) / LEAST_SEGMENTS_ACROSS)
        return cls(settings.targets, max(float(segment_length(site.regions, distance)), least), settings.under_way)

    def add(self, record: Record) -> None:
        """Fold in the next record."""
        if isinstance(record, Sample):
            recording = self.recordings[record.target]
            recording.add(record.boat, record.time, record.x, record.y, record.value, record.rejected)
            if record.boat == EARLIER:
                return
            if not record.rejected and record.time > self.last_work:
                self.last_work = record.time
        elif isinstance(record, Cut):
            were_open = [recording.cut(record.boat) for recording in self.recordings.values()]
            if record.boat == EARLIER:
                return
            self._stops += any(were_open)
        elif isinstance(record, Tally):
            self.tallies[record.target].append(record)
            self.flagged[record.target] ^= {*record.raised, *record.dropped}
        elif isinstance(record, Mark):
            self.marks.append(record)
        elif isinstance(record, Revision):
            self.revisions.append(record)
        elif isinstance(record, Change) and not record.boat:
            self._change_phase(record)
        else:
            self.tracks[record.boat].add(record)
            if isinstance(record, Launch):
                self._samples_before, self._marks_before = self._samples_before + self.samples, len(self.marks)
            elif isinstance(record, Decision) and record.action == "bar":
                self.bars.append(record)
        if record.time > self.last_time:
            self.last_time = record.time

    def _change_phase(self, change: Change) -> None:
        self.phase = State(change.state)
        self.ending = change.reason if self.phase in (State.FINISHED, State.STOPPED) else ""
        if self.phase is State.RUNNING:
            self.last_work = max(self.last_work, change.time)
        for track in self.tracks.values():  # after a restart no boat drives until it says so
            track.trip.driving = False

    @property
    def started(self) -> bool:
        return self.phase is not State.WAITING

    @property
    def on_trip(self) -> bool:
        """Whether a trip has begun and not ended."""
        return self.phase in (State.RUNNING, State.PAUSED)

    def is_closed(self, now: float, gap_hours: float) -> bool:
        """Whether the survey was stopped, or has had no reading for `gap_hours`."""
        return self.phase is State.STOPPED or (self.started and now - self.last_work > 3600 * gap_hours)

    @property
    def avoided(self) -> list[Mark]:
        """The marks that routes go round: all shallows, and the obstacles of this trip, since those may move."""
        return [mark for index, mark in enumerate(self.marks) if index >= self._marks_before or mark.kind == SHALLOWS]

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
        """What `max_samples` counts: the segments or the stops of this trip."""
        total = max(each.segment_count for each in self.recordings.values()) if self.under_way else self._stops
        return total - self._samples_before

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
