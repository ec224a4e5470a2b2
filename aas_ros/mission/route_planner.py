"""A boat's next route, or the reason that there is none. Only `Compute` jobs use it, one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.planning.boat import Boat
from aas_ros.core.planning.planner import NoPlan, Planner
from aas_ros.core.search import AreaSearch
from aas_ros.mission.site import Point, Site
from aas_ros.settings import Settings

BUDGET_USED = "the budget is used up"
LITTLE_LEFT = "little is left to find"
SHUT_IN = "no goal can be reached from here: drive the boat to open water"
WAIT_REASONS = {NoPlan.UNREACHABLE: SHUT_IN, NoPlan.AVOIDED: "every goal is barred or near another boat"}
LEAST_LEG_RADII = 3.0  # arrival radii
BASIN_SHARE = 0.02  # a part of the water this small, and smaller than a region, is not worth a mission


@dataclass(frozen=True)
class Request:
    """A boat's wish for a route."""

    boat: str
    ticket: int
    start: Point
    home: Point
    seconds: float  # left, at the planner's speed, the way home included
    homeward: str  # the reason, if it must go home
    pending: np.ndarray  # (k, 2) points about to be read
    avoid: BaseGeometry | None
    shun: BaseGeometry | None = None  # avoided too, unless no other goal is left


class Purpose(Enum):
    SEARCH = auto()
    HOME = auto()
    WAIT = auto()  # no route for now


@dataclass(frozen=True)
class Route:
    purpose: Purpose
    reason: str = ""
    waypoints: list[Point] = field(default_factory=list)
    way_home: float = 0.0  # metres, from its end
    readings: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))


class RoutePlanner:
    """It holds nothing that cannot be built again from the searches and the site."""

    def __init__(self, settings: Settings, site: Site, searches: Sequence[AreaSearch], segment_length: float) -> None:
        self._settings, self._site, self._searches = settings, site, searches
        self._planner = Planner(
            searches,
            boat=_planned_boat(settings, segment_length),
            water=site.water,
            lake=site.open_water,
            policy=settings.policy,
            seed=settings.seed,
        )
        self._router = self._planner.router

    def route(self, request: Request, unreachable: list[int]) -> Route:
        """The way to the next goal, the way home, or a reason to wait. `unreachable` holds indices of regions."""
        start = request.start
        if self._entry(start) is None or not self._may_approach(start):
            return Route(Purpose.WAIT, "no safe way to the search area: drive the boat closer")
        water, home = self._router.reachable(start), self._entry(request.home)
        if home is None or water.distance(shapely.Point(home)) > 1e-3:
            # The operator drove the boat out of a basin that no route enters: stop as near to it as they come.
            home = _point(shapely.shortest_line(water, shapely.Point(request.home)).coords[0])
        reason = request.homeward or (LITTLE_LEFT if self._little_left(unreachable) else "")
        if not reason and (route := self._search(request, water, home)):
            return route
        way_back = self._router.route(start, home)
        if way_back is None:
            return Route(Purpose.WAIT, "no safe way home from here: drive the boat back")
        return Route(Purpose.HOME, reason or BUDGET_USED, [_point(point) for point in way_back])

    def _search(self, request: Request, water: BaseGeometry, home: Point) -> Route | None:
        """The route to the next goal in `water`, a reason to wait, or None if no goal fits the budget."""
        if water.area < min(BASIN_SHARE * self._site.water.area, self._site.regions.size**2):
            return Route(Purpose.WAIT, SHUT_IN)
        plan = self._planner.decide(request.start, request.pending, request.avoid, home, request.seconds, request.shun)
        if isinstance(plan, NoPlan):
            return None if plan is NoPlan.OUT_OF_TIME else Route(Purpose.WAIT, WAIT_REASONS[plan])
        waypoints = [_point(point) for point in plan.waypoints]
        return Route(Purpose.SEARCH, "", waypoints, self._router.length(waypoints[-1], home), plan.readings)

    def _little_left(self, unreachable: list[int]) -> bool:
        expected = sum(np.delete(search.unflagged_chance, unreachable).sum() for search in self._searches)
        return bool(expected < self._settings.end_when_unflagged)

    def _entry(self, point: Point) -> Point | None:
        """Where a boat in the shore margin, or outside the outline, joins the planned water."""
        way_in = self._router.way_in(point)
        return None if way_in is None else _point(way_in[-1]) if len(way_in) else point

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


def _planned_boat(settings: Settings, segment_metres: float) -> Boat:
    """The boat that goals are priced for."""
    speed, radius = settings.boats[0].speed, max(boat.arrival_radius for boat in settings.boats)
    if settings.under_way:
        return Boat(speed, reading_interval=segment_metres / speed, shortest_leg=LEAST_LEG_RADII * radius)
    return Boat(speed, dwell=settings.settling + settings.sample_seconds)


def _point(point: np.ndarray) -> Point:
    return float(point[0]), float(point[1])
