"""One boat's state, folded from its records, so that a restart at any step leads to the same decisions."""

import math
from bisect import bisect
from dataclasses import dataclass, field

import shapely

from aas_ros.mission.records import Change, Charge, Decision, Launch, Place, Recall
from aas_ros.mission.site import Point, Site
from aas_ros.mission.status import State

DRIVING = (State.SEARCHING, State.RETURNING)
STILL_METRES = 0.5  # a boat that moves less between two places is held fast, which says nothing of its speed
RAMP_METRES = 30.0
SWAP_RISE = 0.2  # of a full charge: more than a battery recovers at rest


@dataclass
class Effort:
    """What the stretches that the boat drove have taken."""

    metres: float = 0.0  # made good toward its goals,
    seconds: float = 0.0  # in this time
    charge: float = 0.0  # used,
    charge_metres: float = 0.0  # over this length of track


@dataclass
class Trip:
    """From a start to the return."""

    used_before: float = 0.0  # seconds of budget, on earlier trips
    first_place: int = 0  # index in the track
    home: Point | None = None
    distance: float = 0.0
    homeward: str = ""  # why the boat is to go home
    arrived: bool = False
    driving: bool = False
    overall: Effort = field(default_factory=Effort)
    inbound: Effort = field(default_factory=Effort)  # only toward home, which wind or current may make harder
    shown: float = math.nan  # the last charge that the monitor showed
    jumps: float = 0.0  # sudden rises of that: an autopilot that restarts shows any battery as full
    swapped: bool = False  # it has jumped since the boat last drove

    @property
    def charge(self) -> float:
        """The charge that is trusted, from 0 to 1; NaN if unknown."""
        return self.shown - self.jumps


class Track:
    """Where one boat has been over all its trips, and how the last of them stands."""

    def __init__(self) -> None:
        self.places: list[Place] = []
        self.distance = 0.0  # metres
        self.trips = 0
        self.trip = Trip()
        self.goal: Point | None = None  # sent, and not halted since
        self._earlier_goal: Point | None = None  # the goal at the last place
        self._at_last_charge = (0.0, 0.0)  # the trip's distance, and the straight line home

    @property
    def used(self) -> float:
        """Seconds of budget, over all trips."""
        return self.places[-1].used if self.places else 0.0

    def add(self, record: Place | Launch | Charge | Recall | Decision | Change) -> None:
        """Fold in the next record."""
        if isinstance(record, Place):
            self._move(record)
        elif isinstance(record, Decision):
            if record.action != "bar":
                self.goal = (record.x, record.y) if record.action == "go" else None
        elif isinstance(record, Change):
            self.trip.driving, self.trip.arrived = record.state in DRIVING, record.state == State.HOME
            self.trip.swapped &= not self.trip.driving
        elif isinstance(record, Charge):
            self._drain(record.charge)
        elif isinstance(record, Recall):
            self.trip.homeward = record.reason
        else:
            self.trip = Trip(self.used, len(self.places))

    def at(self, time: float) -> Point | None:
        """The position at a time within the track."""
        index = bisect(self.places, time, key=lambda place: place.time)
        if not 0 < index < len(self.places):
            return None
        a, b = self.places[index - 1 : index + 1]
        share = (time - a.time) / (b.time - a.time)
        return a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)

    def _move(self, place: Place) -> None:
        trip, here = self.trip, (place.x, place.y)
        if trip.home is None:
            trip.home = here
            self.trips += 1
        else:
            last = self.places[-1]
            before = last.x, last.y
            moved = math.dist(before, here)
            self.distance += moved
            trip.distance += moved
            if trip.driving and self.goal and moved >= STILL_METRES:
                goals = self.goal, self._earlier_goal or self.goal  # it may have changed in between
                made_good = max(0.0, *(math.dist(before, goal) - math.dist(here, goal) for goal in goals))
                for effort in self._efforts(moved, math.dist(before, trip.home) - math.dist(here, trip.home)):
                    effort.metres += made_good
                    effort.seconds += place.used - last.used
        self._earlier_goal = self.goal
        self.places.append(place)

    def _drain(self, shown: float) -> None:
        trip = self.trip
        out = math.dist(trip.home, (self.places[-1].x, self.places[-1].y)) if trip.home else 0.0
        fall, moved = trip.shown - shown, trip.distance - self._at_last_charge[0]
        if fall < -SWAP_RISE:
            trip.jumps, trip.swapped = trip.jumps - fall, True
        elif trip.driving and math.isfinite(fall):
            for effort in self._efforts(moved, self._at_last_charge[1] - out):
                effort.charge += fall
                effort.charge_metres += moved
        trip.shown, self._at_last_charge = shown, (trip.distance, out)

    def _efforts(self, moved: float, nearer_home: float) -> tuple[Effort, ...]:
        """The efforts that a stretch counts for. It is inbound if it points within 60° of home."""
        return (self.trip.overall, self.trip.inbound) if nearer_home > moved / 2 else (self.trip.overall,)


def is_relaunched(track: Track, position: Point, charge: float, site: Site) -> bool:
    """Whether a boat that did not finish its trip has since been given a new battery, or carried to another ramp.

    An autopilot that restarts shows any battery as full, so a rise in `charge` counts only at home or at the shore.
    """
    trip = track.trip
    if trip.home is None:
        return False
    swapped = trip.swapped or charge > trip.shown + SWAP_RISE
    if math.dist(position, trip.home) <= RAMP_METRES:
        return swapped
    carried = math.dist(position, (track.places[-1].x, track.places[-1].y)) > RAMP_METRES  # with the node off
    here = shapely.Point(position)
    return (swapped or carried) and (not site.lake.covers(here) or site.lake.boundary.distance(here) < site.margin)
