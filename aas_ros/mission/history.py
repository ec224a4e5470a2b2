"""The sum of a mission's records: counts, tracks and segments.

A live mission, a resumed one and a report all feed this the same records, so they agree.
"""

import math
from array import array
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from aas_ros.core.search import AreaSearch
from aas_ros.core.track import Segment, Segmenter
from aas_ros.mission.outcome import Outcome, Progress, TargetOutcome
from aas_ros.mission.records import EARLIER, Change, Cut, Decision, Place, Record, Sample, Tally
from aas_ros.mission.site import Point, Site
from aas_ros.settings import Target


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
        self.targets = {target.name: target for target in targets}
        self.segment_length, self.under_way = segment_length, under_way
        self.accepted = 0
        self.rejected: dict[str, Counter[str]] = {name: Counter() for name in self.targets}
        self.tracks: dict[str, Track] = defaultdict(Track)
        self.tallies: dict[str, list[Tally]] = {name: [] for name in self.targets}
        self.flagged: dict[str, set[int]] = {name: set() for name in self.targets}  # as of the last tally
        self.goals: dict[str, Point] = {}  # sent, and not halted since
        self.last_time = -math.inf
        self.started = False
        self.ending = ""
        self._stops = 0
        self._segment_counts: Counter[str] = Counter()
        self._readings = {name: array("d") for name in self.targets}
        self._segmenters: dict[tuple[str, str], Segmenter] = {}
        self._segments: dict[str, list[Segment]] = defaultdict(list)

    def add(self, record: Record) -> None:
        if isinstance(record, Sample):
            self._add_sample(record)
            if record.boat == EARLIER:
                return
        elif isinstance(record, Place):
            self.tracks[record.boat].add(record)
        elif isinstance(record, Cut):
            self._stops += self._cut(record.boat) and record.boat != EARLIER
            if record.boat == EARLIER:
                return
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
        for boat in dict.fromkeys(boat for boat, _ in self._segmenters):
            self._cut(boat)

    def take_segments(self) -> dict[str, list[Segment]]:
        """The segments closed since the last call, by target."""
        segments, self._segments = self._segments, defaultdict(list)
        return segments

    @property
    def has_segments(self) -> bool:
        return bool(self._segments)

    @property
    def samples(self) -> int:
        """What `max_samples` counts."""
        return max(self._segment_counts.values(), default=0) if self.under_way else self._stops

    @property
    def visited(self) -> list[Point]:
        """A few places of each track, from the first to the last: enough to tell which waters the boats were in."""
        tracks = [track.places for track in self.tracks.values()]
        return [(place.x, place.y) for places in tracks for place in places[:: 1 + len(places) // 4] + places[-1:]]

    def lingering(self, boat: str, seconds: float) -> list[Point]:
        """Where those of a boat's segments began that have been open for longer than `seconds`."""
        own = [segmenter for (name, _), segmenter in self._segmenters.items() if name == boat]
        return [origin for segmenter in own if (origin := segmenter.lingering(seconds))]

    def count(self, target: str) -> int:
        return len(self._readings[target]) // 4

    def readings(self, target: str) -> np.ndarray:
        """(n, 4): time, x, y and value of the accepted readings."""
        return np.array(self._readings[target]).reshape(-1, 4)

    def track(self, boat: str) -> np.ndarray:
        """(n, 2) positions."""
        return np.array([(place.x, place.y) for place in self.tracks[boat].places]).reshape(-1, 2)

    def target_outcome(self, target: Target, search: AreaSearch) -> TargetOutcome:
        progress, flagged = [], 0
        for tally in self.tallies[target.name]:
            flagged += len(tally.raised) - len(tally.dropped)
            undecided = len(search.regions) - flagged - tally.clear
            progress.append(Progress(tally.minutes, tally.readings, flagged, tally.clear, undecided))
        rejected = dict(self.rejected[target.name].most_common())
        tallies = list(self.tallies[target.name])
        return TargetOutcome(
            target.name, target.unit, search, self.readings(target.name), rejected, progress, tallies=tallies
        )

    def outcome(self, site: Site, searches: dict[str, AreaSearch], simulated: bool) -> Outcome:
        return Outcome(
            site.frame,
            site.lake,
            site.regions,
            [self.target_outcome(target, searches[name]) for name, target in self.targets.items()],
            tracks={boat: self.track(boat) for boat, track in self.tracks.items() if track.places},
            minutes=max((track.used for track in self.tracks.values()), default=0.0) / 60,
            distance=sum(track.distance for track in self.tracks.values()),
            unreachable=site.unreachable(self.visited),
            keep_out=site.keep_out,
            ending=self.ending,
            simulated=simulated,
        )

    def _add_sample(self, sample: Sample) -> None:
        if sample.rejected:
            self.rejected[sample.target][sample.rejected] += 1
            return
        if sample.boat != EARLIER:
            self.accepted += 1
            self._readings[sample.target].extend((sample.time, sample.x, sample.y, sample.value))
        key = (sample.boat, sample.target)
        if key not in self._segmenters:
            moving = self.under_way or sample.boat == EARLIER  # at a stop, the probe has settled
            lag = self.targets[sample.target].response_time if moving else 0.0
            self._segmenters[key] = Segmenter(self.segment_length, response_time=lag)
        if segment := self._segmenters[key].add(sample.time, sample.x, sample.y, sample.value, sample.at_least):
            self._keep(key, segment)

    def _cut(self, boat: str) -> bool:
        """Return whether any segment was open."""
        ends = [(key, segmenter.flush()) for key, segmenter in self._segmenters.items() if key[0] == boat]
        for key, segment in ends:
            if segment:
                self._keep(key, segment)
        return any(segment for _, segment in ends)

    def _keep(self, key: tuple[str, str], segment: Segment) -> None:
        boat, target = key
        if boat == EARLIER:  # without a time, so that the moment of the verdicts is this mission's
            self._segments[target].append(segment._replace(time=None))  # type: ignore[arg-type]
        else:
            self._segments[target].append(segment)
            self._segment_counts[target] += 1
