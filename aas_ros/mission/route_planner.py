"""A boat's next route, or the reason that there is none. Only `Compute` jobs use it, one at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.planning.boat import Boat
from aas_ros.core.planning.planner import NoPlan, Planner
from aas_ros.core.routes import Router, path_length
from aas_ros.core.search import AreaSearch
from aas_ros.mission.boat.leg_follower import SafeWater
from aas_ros.mission.detours import SCALES, Disc, shrinking_discs, way_out, without
from aas_ros.mission.records import Mark, Place
from aas_ros.mission.site import Point, Site
from aas_ros.settings import Settings

LITTLE_LEFT = "little is left to find"
SHUT_IN = "no goal can be reached from here: drive the boat to open water"
CUT_OFF = "a keep-out zone or the fence closes the way home"
WAIT_REASONS = {NoPlan.UNREACHABLE: SHUT_IN, NoPlan.AVOIDED: "every goal is barred or near another boat"}
LEAST_LEG_RADII = 3.0  # arrival radii
REGIONS_PER_SEGMENT = 2000  # a lake with more regions is judged, and a leg is planned, only every few segments
LONG_DETOUR_METRES = 100.0  # about what it costs to run into an obstacle again; no benchmark set it
BASIN_SHARE = 0.02  # a part of the water this small, and smaller than a region, is not worth a mission


@dataclass(frozen=True)
class Request:
    """A boat's wish for a route."""

    boat: str
    ticket: int
    start: Point
    home: Point
    seconds: float  # left, at the planner's speed, the way home included
    limit: str  # the reason for going home once they are used
    homeward: str  # the reason, if it must go home now
    pending: np.ndarray  # (k, 2) points about to be read
    avoid: BaseGeometry | None
    shun: BaseGeometry | None = None  # avoided too, unless no other goal is left
    marks: Sequence[Mark] = ()
    trail: Sequence[Place] = ()  # the way that it came, by which it backs out of a mark
    stalls: int = 0  # in a row, on this spot


class Purpose(Enum):
    SEARCH = auto()
    HOME = auto()
    TOWARD_HOME = auto()  # as near as a keep-out zone allows
    WAIT = auto()  # no route for now


@dataclass(frozen=True)
class Route:
    purpose: Purpose
    reason: str = ""
    waypoints: list[Point] = field(default_factory=list)
    way_home: float = 0.0  # metres, from its end
    readings: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    safe_water: SafeWater | None = None  # where its corners may be cut; None if it is to wait


class RoutePlanner:
    """It holds nothing that cannot be built again from the searches and the site."""

    def __init__(self, settings: Settings, site: Site, searches: Sequence[AreaSearch], segment_length: float) -> None:
        self._settings, self._site, self._searches = settings, site, searches
        self._boat, self._safe_water = _planned_boat(settings, segment_length, len(site.regions)), SafeWater(site)
        self._planner = lru_cache(len(SCALES) * len(settings.boats) + 1)(
            self._new_planner
        )  # by the discs that it avoids
        self._unmarked = self._planner(()).router

    def route(self, request: Request, unreachable: list[int], recheck: Sequence[Point] = ()) -> Route:
        """The way to the next goal, the way home, or a reason to wait.

        `unreachable` holds indices of regions, and `recheck` places to pass first, to settle doubtful readings.
        """
        if _entry(self._unmarked, request.start) is None or not self._may_approach(request.start):
            return Route(Purpose.WAIT, "no safe way to the search area: drive the boat closer")
        landing, cut_off = self._landing(request.start, request.home)
        planner, exit_legs = self._detour(replace(request, home=landing))
        seconds = request.seconds - path_length(np.array([request.start, *exit_legs])) / self._boat.speed
        request = replace(request, start=[request.start, *exit_legs][-1], home=landing, seconds=seconds)
        reason = request.homeward or (LITTLE_LEFT if self._little_left(unreachable) else "")
        route = (
            (self._through(planner.router, recheck, request) if recheck else None)
            or (None if reason else self._search(planner, request))
            or self._way_back(planner.router, request.start, landing, cut_off, reason or request.limit)
        )
        if route.purpose is Purpose.WAIT:
            return route
        return replace(route, waypoints=exit_legs + route.waypoints, safe_water=self._safe_water)

    def way_home(self, start: Point, home: Point, marks: Sequence[Mark]) -> float:
        """Metres by water and round the marks, or in a straight line if there is no such way."""
        landing = self._landing(start, home)[0]
        choices = [*shrinking_discs(self._site.water, marks, self._site.allowance, landing), ()]
        lengths = (self._planner(discs).router.length(start, landing) for discs in choices)
        return next(filter(math.isfinite, lengths), math.dist(start, home))

    def _new_planner(self, discs: tuple[Disc, ...]) -> Planner:
        settings, site = self._settings, self._site
        return Planner(
            self._searches,
            boat=self._boat,
            water=without(site.water, discs),
            lake=site.open_water,
            policy=settings.policy,
            seed=settings.seed,
        )

    def _detour(self, request: Request) -> tuple[Planner, list[Point]]:
        """The planner that goes round the marks, and the waypoints out of any that the boat is in.

        Marks shrink while they close the way home or, for a boat that is on it, make it far longer. If even the
        smallest close it, the boat tries to get through.
        """
        water, start, best, shortest = self._site.water, request.start, None, math.inf
        for discs in shrinking_discs(water, request.marks, self._site.allowance, request.home):
            planner, exit_legs = self._planner(discs), self._way_out(discs, request)
            metres = planner.router.length([start, *exit_legs][-1], request.home)
            if metres < shortest - LONG_DETOUR_METRES:
                best, shortest = (planner, exit_legs), metres
                if not request.homeward or metres < math.dist(start, request.home) + LONG_DETOUR_METRES:
                    break
        return best or (self._planner(()), self._way_out((), request))

    def _way_out(self, discs: tuple[Disc, ...], request: Request) -> list[Point]:
        return way_out(self._site.water, discs, request.start, request.marks, request.trail, request.stalls)

    def _landing(self, start: Point, home: Point) -> tuple[Point, bool]:
        """Where the way home ends, and whether a keep-out zone makes it end short."""
        water, entry = self._unmarked.reachable(start), _entry(self._unmarked, home)
        if entry is not None and water.distance(shapely.Point(entry)) <= 1e-3:
            return entry, False
        # Without a zone in between, the operator drove the boat out of a basin that no route enters.
        gap = shapely.shortest_line(water, shapely.Point(home))
        return _point(gap.coords[0]), bool(shapely.intersects([self._site.keep_out, self._site.fenced], gap).any())

    def _search(self, planner: Planner, request: Request) -> Route | None:
        """The route to the next goal, a reason to wait, or None if no goal fits the budget."""
        water = planner.router.reachable(request.start)
        if water.area < min(BASIN_SHARE * self._site.water.area, self._site.regions.size**2):
            return Route(Purpose.WAIT, SHUT_IN)
        start, home, names = request.start, request.home, [boat.name for boat in self._settings.boats]
        fleet = names.index(request.boat), len(names)
        plan = planner.decide(start, request.pending, request.avoid, home, request.seconds, request.shun, fleet)
        if isinstance(plan, NoPlan):
            return None if plan is NoPlan.OUT_OF_TIME else Route(Purpose.WAIT, WAIT_REASONS[plan])
        waypoints = [_point(point) for point in plan.waypoints]
        return Route(Purpose.SEARCH, "", waypoints, planner.router.length(waypoints[-1], home), plan.readings)

    def _through(self, router: Router, places: Sequence[Point], request: Request) -> Route | None:
        """The route by way of some places, unless it is blocked, too long for the budget or all but done."""
        boat, waypoints = self._settings.boats[0], [request.start]
        for place in places:
            if (entry := _entry(router, place)) is None or (leg := router.route(waypoints[-1], entry)) is None:
                return None
            waypoints += map(_point, leg)
        line, way_home = shapely.LineString(waypoints), router.length(waypoints[-1], request.home)
        if not LEAST_LEG_RADII * boat.arrival_radius <= line.length <= boat.speed * request.seconds - way_home:
            return None
        return None if line.intersects(request.avoid) else Route(Purpose.SEARCH, "", waypoints[1:], way_home)

    def _way_back(self, router: Router, start: Point, landing: Point, cut_off: bool, reason: str) -> Route:
        if cut_off and math.dist(start, landing) <= self._site.allowance + self._site.margin + 1:
            return Route(Purpose.WAIT, CUT_OFF)
        waypoints = router.route(start, landing)
        if waypoints is None:
            return Route(Purpose.WAIT, "no safe way home from here: drive the boat back")
        return Route(Purpose.TOWARD_HOME if cut_off else Purpose.HOME, reason, [_point(point) for point in waypoints])

    def _little_left(self, unreachable: list[int]) -> bool:
        expected = sum(np.delete(search.unflagged_chance, unreachable).sum() for search in self._searches)
        return bool(expected < self._settings.end_when_unflagged)

    def _may_approach(self, start: Point) -> bool:
        """Land beyond the outline is unknown, so only a short way is trusted, and never through a keep-out zone."""
        site, here = self._site, shapely.Point(start)
        if site.lake.distance(here) > self._settings.area.approach:
            return False
        if site.keep_out is None or site.open_water.covers(here):
            return True
        line = shapely.shortest_line(here, site.open_water)
        zones = shapely.get_parts(site.keep_out.buffer(-0.01))
        return not any(zone.intersects(line) and zone.distance(here) > 0.02 for zone in zones)


def _entry(router: Router, point: Point) -> Point | None:
    """Where a boat in the shore margin, or outside the outline, joins the planned water."""
    way_in = router.way_in(point)
    return None if way_in is None else _point(way_in[-1]) if len(way_in) else point


def _planned_boat(settings: Settings, segment_metres: float, regions: int) -> Boat:
    """The boat that goals are priced for."""
    speed, radius = settings.boats[0].speed, max(boat.arrival_radius for boat in settings.boats)
    if settings.under_way:
        leg = max(LEAST_LEG_RADII * radius, regions // REGIONS_PER_SEGMENT * segment_metres)
        return Boat(speed, reading_interval=segment_metres / speed, shortest_leg=leg)
    return Boat(speed, dwell=settings.settling + settings.sample_seconds)


def _point(point: np.ndarray) -> Point:
    return float(point[0]), float(point[1])
