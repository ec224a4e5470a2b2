"""A round of stops for a crewed boat, or for an autopilot with no companion computer."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from aas_ros.core.errors import InputError
from aas_ros.core.planning.planner import Planner
from aas_ros.core.planning.roadmap import Roadmap
from aas_ros.core.routes import Router
from aas_ros.core.search import AreaSearch
from aas_ros.io.waypoints import Waypoint
from aas_ros.mission.site import Site


class Round(NamedTuple):
    points: np.ndarray  # (k, 2) ends of straight legs on the water, from the start and back to it
    stops: list[int]  # which of them are stops

    def waypoints(self, site: Site, hold: float) -> list[Waypoint]:
        names = {0: "Start", len(self.points) - 1: "End"} | {at: f"Stop {n}" for n, at in enumerate(self.stops, 1)}
        return [
            Waypoint(
                *site.frame.to_degrees(x, y), names.get(at, f"Turn {at}"), hold * (at in self.stops), at in self.stops
            )
            for at, (x, y) in enumerate(self.points.tolist())
        ]


def plan_round(
    site: Site,
    searches: Sequence[AreaSearch],
    count: int,
    design: str | None,
    start: np.ndarray | None,
    approach: float,
) -> Round:
    """The stops with the best joint reward, or by a `design`, in travel order.

    A `start` in the shore margin, or up to `approach` metres outside the lake, moves to the nearest safe water.
    Without one, the round begins at a stop in the largest piece of water.
    """
    if start is None:
        water = max(shapely.get_parts(site.water), key=lambda part: part.area)
    else:
        if not (away := site.lake.distance(shapely.Point(start))) <= approach:
            raise InputError(f"the start lies {away:,.0f} m from the water; give it as --start LATITUDE,LONGITUDE")
        router = Router(site.water, site.open_water)
        if (way_in := router.way_in(start)) is None:
            raise InputError("no safe way leads from the start to open water; move --start or lower --shore-margin")
        water, start = router.reachable(start), way_in[-1] if len(way_in) else start

    planner = searches[0].planner = Planner(searches, water=water)
    if count > len(planner.candidates):
        raise InputError(f"there is room for {len(planner.candidates)} stops; lower --count, or use a smaller --cell")
    stops = searches[0].design(count, design) if design else planner.batch(count)
    places = np.vstack([stops[0] if start is None else start, stops])
    roadmap = Roadmap(planner.router, places)
    order = shortest_round(np.array([roadmap.distances(place) for place in places]))
    points, stop_indices = [places[0]], []
    for a, b in pairwise([*order, 0]):
        legs = planner.router.route(places[a], places[b])
        assert legs is not None  # the water is one piece
        points += [point for point in legs if not np.array_equal(point, points[-1])]
        stop_indices += [len(points) - 1] if b else []
    return Round(np.array(points), stop_indices)


def shortest_round(distances: np.ndarray) -> list[int]:
    """A short closed tour from place 0: nearest neighbours, then every reversal of a stretch that saves distance."""
    order, left = [0], list(range(1, len(distances)))
    while left:
        order.append(left.pop(int(distances[order[-1], left].argmin())))
    tour, distances = np.array(order), np.minimum(distances, distances.T)
    while True:
        after = np.roll(tour, -1)
        legs = distances[tour, after]
        savings = np.triu(legs[:, None] + legs - distances[np.ix_(tour, tour)] - distances[np.ix_(after, after)], 2)
        first, last = np.unravel_index(savings.argmax(), savings.shape)
        if savings[first, last] < 1e-6:
            return tour.tolist()
        tour[first + 1 : last + 1] = tour[first + 1 : last + 1][::-1].copy()
