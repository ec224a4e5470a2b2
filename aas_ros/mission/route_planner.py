"""The slow work: update the searches, read off verdicts and plan routes.

Only `Compute` jobs touch a `Thinker`, one at a time, and all that passes in or out is a copy.
"""

import math
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.planning.planner import Plan, Planner
from aas_ros.core.track import Segment
from aas_ros.mission.estimator import new_search, planned_boat, tell
from aas_ros.mission.site import Point, Site
from aas_ros.settings import Settings

BUDGET_USED = "the budget is used up"
LITTLE_LEFT = "little is left to find"
SHUT_IN = "no goal can be reached from here: drive the boat to open water"
LEAST_LEG_RADII = 3.0  # arrival radii
BASIN_SHARE = 0.02  # a part of the water this small, and smaller than a region, is not worth a mission


@dataclass(frozen=True)
class Verdicts:
    """One target's results, one entry a region."""

    mean: np.ndarray
    std: np.ndarray
    probability: np.ndarray
    verdicts: np.ndarray  # "flagged", "clear" or "undecided"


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


@dataclass(frozen=True)
class Answer:
    verdicts: dict[str, Verdicts]
    unreachable: list[int]
    request: Request | None = None
    route: Route | None = None
    error: Exception | None = None


class Thinker:
    def __init__(self, settings: Settings, site: Site, segment_length: float) -> None:
        self._settings, self._site = settings, site
        self.searches = {t.name: new_search(settings, t, site.regions, site.water) for t in settings.targets}
        self._planner = Planner(
            list(self.searches.values()),
            boat=planned_boat(settings, segment_length),
            water=site.water,
            lake=site.open_water,
            policy=settings.policy,
            seed=settings.seed,
        )
        self._router = self._planner.router
        self._unreachable: list[int] = []

    def think(self, segments: dict[str, list[Segment]], visited: list[Point], request: Request | None) -> Answer:
        try:
            for target, new in segments.items():
                tell(self.searches[target], new)
            self._unreachable = self._site.unreachable(visited)
            verdicts = {
                name: Verdicts(*map(np.array, (search.mean, search.std, search.probability, search.verdicts)))
                for name, search in self.searches.items()
            }
            return Answer(verdicts, self._unreachable, request, self._route(request) if request else None)
        except Exception as error:  # the boats must halt, which they would not if the job just died
            return Answer({}, self._unreachable, request, error=error)

    def _route(self, request: Request) -> Route:
        start = request.start
        if self._entry(start) is None or not self._may_approach(start):
            return Route(Purpose.WAIT, "no safe way to the search area: drive the boat closer")
        water, home = self._router.reachable(start), self._entry(request.home)
        if home is None or water.distance(shapely.Point(home)) > 1e-3:
            # The operator drove the boat out of a basin that no route enters: stop as near to it as they come.
            home = _point(shapely.shortest_line(water, shapely.Point(request.home)).coords[0])
        reason = request.homeward or (LITTLE_LEFT if self._little_left() else "")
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
        plan = self._plan(request, home, shapely.union_all([request.avoid, request.shun])) if request.shun else None
        if plan := plan or self._plan(request, home, request.avoid):
            waypoints = [_point(point) for point in self._far_enough(request.start, plan)]
            return Route(Purpose.SEARCH, "", waypoints, self._router.length(waypoints[-1], home), plan.readings)
        if request.avoid is not None and self._plan(request, home, None):
            return Route(Purpose.WAIT, "every goal is barred or near another boat")
        return None if self._plan(replace(request, seconds=math.inf), home, None) else Route(Purpose.WAIT, SHUT_IN)

    def _far_enough(self, start: Point, plan: Plan) -> np.ndarray:
        """Under way, go further along the planned track where its first step would be over as soon as it was sent."""
        least = LEAST_LEG_RADII * max(boat.arrival_radius for boat in self._settings.boats)
        if not self._settings.under_way or math.dist(start, plan.waypoints[-1]) >= least:
            return plan.waypoints
        distances = np.linalg.norm(plan.readings - start, axis=1)
        route = self._router.route(start, plan.readings[np.minimum(distances, least).argmax()])
        return plan.waypoints if route is None else route

    def _plan(self, request: Request, home: Point, avoid: BaseGeometry | None) -> Plan | None:
        plan = self._planner.plan(request.start, request.pending, avoid, home, request.seconds)
        stays = plan is not None and np.allclose(plan.waypoints, request.start, rtol=0, atol=0.01)
        return None if stays and self._settings.under_way else plan  # standing still reads nothing new

    def _little_left(self) -> bool:
        expected = 0.0
        for search in self.searches.values():
            out_of_reach = (search.probability * ~search.flagged)[self._unreachable].sum()
            expected += max(search.expected_unflagged - out_of_reach, 0.0)
        return expected < self._settings.end_when_unflagged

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


def _point(point: np.ndarray) -> Point:
    return float(point[0]), float(point[1])
