"""A round for a crewed boat, or for an autopilot with no companion computer: stops, or a route read under way."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from aas_ros.core.errors import InputError
from aas_ros.core.planning.boat import Boat
from aas_ros.core.planning.orienteering import nearest_first, shortened
from aas_ros.core.planning.planner import Planner
from aas_ros.core.planning.roadmap import Roadmap
from aas_ros.core.routes import Router, path_length
from aas_ros.core.search import AreaSearch
from aas_ros.core.track import segment_length
from aas_ros.io.waypoints import Waypoint
from aas_ros.mission.site import Site

MOST_HELD = 0.5  # share of a round's time that its stops may take, where it must be cut to fit
STRAIGHT = 0.25  # regions by which a route may miss a place to save a turn


class Round(NamedTuple):
    points: np.ndarray  # (k, 2) ends of straight legs on the water, from the start and back to it
    stops: list[int]  # which of them are stops

    def waypoints(self, site: Site, hold: float) -> list[Waypoint]:
        """The points in degrees, with `hold` seconds at each stop."""
        names = {0: "Start", len(self.points) - 1: "End"} | {at: f"Stop {n}" for n, at in enumerate(self.stops, 1)}
        return [
            Waypoint(
                *site.frame.to_degrees(x, y), names.get(at, f"Turn {at}"), hold * (at in self.stops), at in self.stops
            )
            for at, (x, y) in enumerate(self.points.tolist())
        ]


class RoundPlanner:
    """Rounds from `start`, for a boat at `speed`.

    A `start` in the shore margin, or up to `approach` metres outside the lake, moves to the nearest safe water.
    Without one, a round is in the largest piece of water.
    """

    def __init__(
        self, site: Site, searches: Sequence[AreaSearch], speed: float, start: np.ndarray | None, approach: float
    ) -> None:
        if start is None:
            water = max(shapely.get_parts(site.water), key=lambda part: part.area)
        else:
            if not (away := site.lake.distance(shapely.Point(start))) <= approach:
                raise InputError(f"the start lies {away:,.0f} m from the water; give it as --start LATITUDE,LONGITUDE")
            router = Router(site.water, site.open_water)
            if (way_in := router.way_in(start)) is None:
                raise InputError("no safe way leads from the start to open water; move --start or lower --shore-margin")
            water, start = router.reachable(start), way_in[-1] if len(way_in) else start
        self._searches, self._water, self._speed, self._start = searches, water, speed, start
        boat = Boat(speed, reading_interval=segment_length(site.regions, 0) / speed)
        self._under_way = Planner(searches, boat=boat, water=water)

    def under_way(self, seconds: float) -> Round:
        """The route of at most `seconds` on which reading all the way is worth most."""
        home, places = self._trip(seconds)
        router, turns = self._under_way.router, [home]
        skipped = []  # since the last turn
        for place, following in pairwise([*places, home]):
            skipped.append(shapely.Point(place))
            missed = shapely.distance(shapely.LineString([turns[-1], following]), skipped).max()
            if missed > STRAIGHT * self._searches[0].regions.resolution or not router.covers(turns[-1], following):
                turns, skipped = [*turns, place], []
        return self._through(np.array(turns if len(turns) > 1 else [home, *places]))._replace(stops=[])

    def stops(self, count: int, design: str | None, hold: float, seconds: float) -> Round:
        """`count` stops with the best joint reward, or by a `design`, in travel order.

        If those would take more than `seconds`, with `hold` at each, they are chosen along the best trip that fits,
        and may be fewer.
        """
        planner = Planner(self._searches, water=self._water)
        if count > len(planner.candidates):
            raise InputError(
                f"there is room for {len(planner.candidates)} stops; lower --count, or use a smaller --cell"
            )
        stops = self._best(planner, count, design)
        places = np.vstack([stops[0] if self._start is None else self._start, stops])
        best = self._through(places[shortest_round(Roadmap(planner.router, places).between())])
        if path_length(best.points) / self._speed + hold * count <= seconds:
            return best
        count = max(1, min(count, int(MOST_HELD * seconds / hold))) if hold else count
        home, along = self._trip(seconds - hold * count)
        stops = self._best(Planner(self._searches, water=self._water, candidates=along), min(count, len(along)), design)
        return self._through(np.vstack([home, along[(along[:, None] == stops).all(2).any(1)]]))

    def _best(self, planner: Planner, count: int, design: str | None) -> np.ndarray:
        self._searches[0].planner = planner
        return self._searches[0].design(count, design) if design else planner.batch(count)

    def _trip(self, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """Home, which is the water's southern end if no start was given, and the (k, 2) places of the best trip."""
        shore = shapely.get_coordinates(self._water)
        home = shore[shore[:, 1].argmin()] if self._start is None else self._start
        if seconds <= 0 or not len(places := self._under_way.round_trip(home, seconds)):
            raise InputError("that time is too short to read a region and come back; raise --minutes")
        return home, places

    def _through(self, places: np.ndarray) -> Round:
        """By water from the first of the (k, 2) places, with a stop at each of the others, and back."""
        points, stops = [places[0]], []
        for a, b in pairwise([*places, places[0]]):
            legs = self._under_way.router.route(a, b)
            assert legs is not None  # the water is one piece
            points += [point for point in legs if not np.array_equal(point, points[-1])]
            stops.append(len(points) - 1)
        return Round(np.array(points), stops[:-1])


def shortest_round(distances: np.ndarray) -> list[int]:
    """The order of a short closed tour from place 0, given the (k, k) distances."""
    return shortened(nearest_first(distances, 0, 0), distances)[:-1].tolist()
