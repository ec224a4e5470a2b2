"""Turn a policy's choice into safe legs, within the time that is left."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely

from aas_ros.core.arrays import Array, as_points
from aas_ros.core.errors import InputError, number
from aas_ros.core.inference.verdicts import Assessment
from aas_ros.core.planning.boat import Boat
from aas_ros.core.planning.candidates import MAX_CANDIDATES, default_candidates
from aas_ros.core.planning.policies.area import Auto, trip_worths
from aas_ros.core.planning.policies.base import Policy
from aas_ros.core.planning.policies.registry import make_policy
from aas_ros.core.planning.roadmap import Roadmap
from aas_ros.core.planning.situation import Choice, Situation, Voyage
from aas_ros.core.planning.trip import TripPlanner
from aas_ros.core.planning.worth import Worth
from aas_ros.core.routes import Router, path_length

STANDING_METRES = 0.01
PER_SCALE, PER_SCALE_UNDER_WAY = 3.0, 2.5  # candidates along a length scale; set by the `paper` and `boat` benchmarks


class Plan(NamedTuple):
    waypoints: Array  # (k, d) ends of straight legs on the water; the last is the goal
    readings: Array  # (m, d) where it expects to read, as far ahead as it has planned
    reward: float


class NoPlan(Enum):
    """Why there is no goal."""

    UNREACHABLE = auto()  # no candidate can be reached by water
    OUT_OF_TIME = auto()  # none leaves time to get home
    AVOIDED = auto()  # all that do lie in `avoid`


class Planner:
    """Chooses places for one or more searches of the same regions, which share each reading.

    `water` is where a boat may go, by default the union of the regions. `lake` is the wider water, shore margin
    included, through which a boat outside `water` is led back in.
    """

    def __init__(
        self,
        searches: Sequence[Assessment],
        *,
        boat: Boat | None = None,
        water: shapely.Geometry | None = None,
        lake: shapely.Geometry | None = None,
        policy: str | Policy = "auto",
        candidates: Any = None,
        seed: int | None = 0,
    ) -> None:
        if not searches or any(search.regions is not searches[0].regions for search in searches):
            raise InputError("a planner needs one or more searches, all of the same Regions")
        self.searches, self.regions, self.boat = list(searches), searches[0].regions, boat
        if (boat is not None or water is not None) and self.regions.dimension != 2:
            raise InputError("a boat and its water need regions on a map (two dimensions)")
        self.policy, self._pilot = make_policy(policy), Auto()
        self._water, self._lake, self._rng = water, lake, np.random.default_rng(seed)
        if candidates is not None:
            self.candidates = as_points("candidates", candidates, self.regions.dimension)
            if boat is not None or water is not None:
                self.candidates = self.candidates[self.router.contains(self.candidates)]
            if not 0 < len(self.candidates) <= MAX_CANDIDATES:
                raise InputError(f"give 1 to {MAX_CANDIDATES:,} candidates on the water, not {len(self.candidates):,}")

    @cached_property
    def router(self) -> Router:
        return Router(self.regions.water if self._water is None else self._water, self._lake)

    @cached_property
    def candidates(self) -> Array:
        """(n, d) places among which a policy chooses."""
        regions, scales = self.regions, []
        for model in (search.model for search in self.searches):
            known = model.length_scale is not None
            scales.append(min(model.lengths(regions.dimension) / regions.proportions) if known else regions.resolution)
        under_way = self.boat is not None and self.boat.under_way
        spacing = min(*scales, 2 * regions.size) / (PER_SCALE_UNDER_WAY if under_way else PER_SCALE)
        return default_candidates(regions, spacing, self.router if regions.dimension == 2 else None)

    @cached_property
    def roadmap(self) -> Roadmap:
        return Roadmap(self.router, self.candidates)

    def batch(self, count: int) -> Array:
        """(count, d) points to read together, whatever the travel."""
        return self._choose(
            Situation(self.searches, self.candidates, None, self.candidates[:0], self._rng, count=count)
        ).points.copy()

    def plan(
        self,
        position: Any = None,
        pending: Any = (),
        avoid: shapely.Geometry | None = None,
        home: Any = None,
        seconds: float = math.inf,
    ) -> Plan | None:
        """The way to the next goal, or None if none can be reached and still leave time to get `home`.

        `pending` are (m, d) places about to be read, by this boat or others. No goal lies in `avoid`.
        """
        plan = self.decide(position, pending, avoid, home, seconds)
        return plan if isinstance(plan, Plan) else None

    def decide(
        self,
        position: Any = None,
        pending: Any = (),
        avoid: shapely.Geometry | None = None,
        home: Any = None,
        seconds: float = math.inf,
        shun: shapely.Geometry | None = None,
        fleet: tuple[int, int] = (0, 1),
    ) -> Plan | NoPlan:
        """As `plan`, but it says why there is none. No goal lies in `shun` either, unless no other is left.

        `fleet` is this boat's index and the number of boats that share the planner.
        """
        candidates = self.candidates
        pending = as_points("pending", pending, self.regions.dimension) if len(pending) else candidates[:0]
        voyage = allowed = None
        if self.boat is not None:
            voyage = self._voyage(self.boat, position, home, seconds)
            voyage = voyage._replace(avoid=shapely.union_all([avoid, shun]), fleet=fleet)
            allowed = np.isfinite(voyage.travel)
            if voyage.boat.under_way and (len(candidates) > 1 or voyage.boat.shortest_leg):
                allowed &= voyage.travel * voyage.boat.speed > STANDING_METRES  # standing still reads nothing new
            if not allowed.any():
                return NoPlan.UNREACHABLE
            allowed &= voyage.travel + voyage.boat.dwell <= voyage.deadline
            if not allowed.any():
                return NoPlan.OUT_OF_TIME
        for shape in (avoid, shun):
            if shape is not None:
                left = ~shapely.intersects_xy(shape, *candidates.T[:2]) & (True if allowed is None else allowed)
                if shape is avoid and not left.any():
                    return NoPlan.AVOIDED
                allowed = left if left.any() else allowed
        choice = self._choose(Situation(self.searches, candidates, allowed, pending, self._rng, voyage))
        readings = choice.points if choice.later is None else choice.later
        waypoints = choice.points.copy() if voyage is None else self._legs(voyage, choice, readings)
        if waypoints is None:
            return NoPlan.UNREACHABLE
        if voyage is not None and not voyage.in_time(waypoints[-1]):  # a policy may choose what is not a candidate
            return NoPlan.OUT_OF_TIME
        return Plan(waypoints, readings, choice.reward)

    def round_trip(self, home: Any, seconds: float) -> Array:
        """The (k, 2) places, in order, of the best trip from `home` and back for a boat that reads under way.

        Unlike the goals of `plan`, they are meant to be driven whatever is read. Where no verdict in reach is in doubt,
        they are the least read water. There are none if the time is too short for any.
        """
        if self.boat is None or not self.boat.under_way:
            raise InputError("a round trip needs a boat that reads under way")
        voyage = self._voyage(self.boat, home, home, number("seconds", seconds, above=0))
        situation = Situation(self.searches, self.candidates, None, self.candidates[:0], self._rng, voyage)
        trips, alike = TripPlanner(), np.zeros(len(self.regions))
        places = trips.fixed(trip_worths(self.searches, self.roadmap), situation, voyage)
        if len(places):
            return places
        return trips.fixed([Worth(search, alike, self.roadmap) for search in self.searches], situation, voyage)

    def _legs(self, voyage: Voyage, choice: Choice, readings: Array) -> Array | None:
        """The one rule for how far a boat goes on one plan.

        It goes the policy's `leg` towards the goal, so that the rest is planned with new readings, but no less far
        along its planned track than its shortest leg. Where the policy names no leg, it goes all the way.
        """
        boat, start, goal = voyage.boat, voyage.position, choice.points[0]
        if math.dist(start, goal) < boat.shortest_leg:
            goal = readings[np.minimum(np.linalg.norm(readings - start, axis=1), boat.shortest_leg).argmax()]
        if (route := self.router.route(start, goal)) is None:
            return None
        path, reach = np.vstack([start, route]), max(choice.leg, boat.shortest_leg)
        if path_length(path) <= reach + boat.shortest_leg:
            return route
        along = np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()
        end = np.array([np.interp(reach, [0, *along], axis) for axis in path.T])
        usable = (self._lake is None or self.router.contains(end)) and not shapely.intersects_xy(voyage.avoid, *end)
        return np.vstack([route[along < reach], end]) if usable else route

    def _choose(self, situation: Situation) -> Choice:
        waiting = self.policy.needs_model and any(search.in_pilot for search in self.searches)
        return (self._pilot if waiting else self.policy).choose(situation)

    def _voyage(self, boat: Boat, position: Any, home: Any, seconds: float) -> Voyage:
        position, home = _one_point("position", position), None if home is None else _one_point("home", home)
        travel, deadline = self.roadmap.distances(position) / boat.speed, np.full(len(self.candidates), float(seconds))
        if home is not None and math.isfinite(seconds):
            deadline -= self.roadmap.distances(home) / boat.speed
        return Voyage(boat, self.roadmap, position, travel, deadline, home, seconds * boat.speed)


def _one_point(name: str, point: Any) -> Array:
    points = as_points(name, point, 2)
    if len(points) != 1:
        raise InputError(f"{name} must be one point (x, y), not {len(points)}")
    return points[0]
