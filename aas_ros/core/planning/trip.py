"""Plan where all of a boat's remaining budget goes, the way home included."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import cKDTree

from aas_ros.core.arrays import Array
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.gaussian_process import whitening
from aas_ros.core.planning.crossing import best_crossing
from aas_ros.core.planning.orienteering import LEVELS, Budget, Prizes, Tour, nearest_first
from aas_ros.core.planning.situation import Choice, Situation, Voyage
from aas_ros.core.planning.stops import MOST_STOPS, Stops
from aas_ros.core.planning.worth import Worth

# Trials on the waters of the `missions` benchmark set these. Lengths are in gaps between stops.
PASS_ERROR = 0.33  # variance of one pass about its stop's mean, as a share of the field's variance within the stop
PASS_READINGS, LEAST_ERROR = 3, 0.01  # and no pass leaves less than about this share of the mean's variance
FIRST_PASS, NEXT_PASS = 0.5, 1.6  # least length of the first leg, and of another pass through the same stop
MOST_PASSES = 3
FOLLOW_UP = 1.5  # length that each region of surprise calls for, on average
FOLLOW_UP_GAIN = 0.45  # flags per gap of it
PRICE = 0.45  # of a metre, as a share of what the trip gains per metre
LEG = 1.8  # the longest way between two plans
LEAST_WORTH = 0.004  # a stop that cannot gain this much is left out
AMPLE = 1.6  # a budget this many times as long as a way through all stops needs no sharing out
FIRST_ROUNDS, ROUNDS, FIXED_ROUNDS = 10, 4, 300  # of the search: with no earlier trip, with one, and for a fixed route

ARRIVED = 0.35  # from the goal
BESIDE_REACH = 2.0  # a stop this far past the budget still gains from visits to its neighbours
OUTDATED = 0.1  # share of the regions in reach that may lack a stop
_KNOTS = np.sin(np.linspace(0, np.pi / 2, 25)) ** 2  # values of ρ² at which worth is computed
_TO_LEVELS = np.array([np.interp(np.linspace(0, 1, LEVELS + 1), _KNOTS, row) for row in np.eye(len(_KNOTS))])


class _Offer(NamedTuple):
    """The k stops that are worth a visit and in reach."""

    kept: Array  # (k,) their indices
    metres: Array  # (k + 2, k + 2) between them, the boat and home
    worths: list[Array]  # per search, (k, knots)


class TripPlanner:
    """One boat's trip. It starts each search from the last trip, so that it is quick and the boat keeps its course."""

    def __init__(self) -> None:
        self._stops: Stops | None = None
        self._earlier = np.empty((0, 2))  # the last trip's stops
        self._goal = np.full(2, np.inf)  # where it crosses the first of them
        self._surprise = 0.0

    def choose(self, worths: Sequence[Worth], situation: Situation, voyage: Voyage) -> Choice | None:
        """The next goal, and the trip's stops; None if the budget is ample, or fits no stop that is worth a visit."""
        assert voyage.home is not None
        stops = self._stops_in_reach(worths[0], voyage)
        offer = _offer(worths, stops, voyage)
        earlier, self._earlier = self._earlier, self._earlier[:0]
        whole_way = nearest_first(offer.metres, len(offer.kept), len(offer.kept) + 1)
        if not len(offer.kept) or voyage.metres > AMPLE * offer.metres[whole_way[:-1], whole_way[1:]].sum():
            return None

        budget = Budget(voyage.metres, FOLLOW_UP * stops.gap * self._surprise, FOLLOW_UP_GAIN / stops.gap)
        arrived = np.linalg.norm(self._goal - voyage.position) < ARRIVED * stops.gap
        apart, again = cKDTree(stops.points[offer.kept]).query(earlier[int(arrived) :])
        empty = Tour(offer.metres, _prizes(worths, stops, offer, situation.pending), budget, stops.gap, MOST_PASSES)
        tour = empty.through(again[apart < stops.gap / 2])
        tour = tour.improved(ROUNDS if len(earlier) else FIRST_ROUNDS, situation.rng)
        self._surprise = sum(
            (stops.members @ worth.surprise[stops.rows])[offer.kept] @ prizes.explained()
            for worth, prizes in zip(worths, tour.prizes, strict=True)
        )
        points, gain = stops.points[offer.kept[tour.stops]], tour.worth - empty.worth
        for first in range(len(points)):  # the boat may be standing at the first
            ahead, price = np.vstack([points[first:], voyage.home]), PRICE * gain / tour.length
            goal = best_crossing(
                worths, voyage, ahead, situation.pending, stops.gap, price, voyage.metres - tour.length
            )
            if goal is not None:
                self._earlier, self._goal, ahead[0] = points[first:], goal, goal
                return Choice(ahead[:1], gain, ahead[:-1], leg=LEG * stops.gap)
        return None

    def fixed(self, worths: Sequence[Worth], situation: Situation, voyage: Voyage) -> Array:
        """The (k, 2) stops, in order, of a trip that will be driven whatever is read on the way."""
        stops = self._stops_in_reach(worths[0], voyage)
        offer = _offer(worths, stops, voyage)
        if not len(offer.kept):
            return np.empty((0, 2))
        prizes = _prizes(worths, stops, offer, situation.pending)
        empty = Tour(offer.metres, prizes, Budget(voyage.metres), stops.gap, 1)
        return stops.points[offer.kept[empty.through([]).improved(FIXED_ROUNDS, situation.rng).stops]]

    def _stops_in_reach(self, worth: Worth, voyage: Voyage) -> Stops:
        """Where regions are too many for a stop each, only those in reach are grouped, and afresh as they get fewer."""
        regions, stops = worth.search.regions, self._stops
        rows = np.arange(len(regions))
        if len(regions) > MOST_STOPS:
            late = (voyage.travel - voyage.deadline)[voyage.roadmap.nearest_to_centres(regions)[1]]
            rows = rows[late <= max(late.min(), 0)]
        if (
            stops is None
            or len(stops.rows) > max(2 * len(rows), MOST_STOPS)
            or np.isin(rows, stops.rows, invert=True).mean() > OUTDATED
        ):
            stops = self._stops = Stops(regions, rows, voyage.roadmap)
        return stops


def _offer(worths: Sequence[Worth], stops: Stops, voyage: Voyage) -> _Offer:
    assert voyage.home is not None
    out, back = stops.roadmap.distances(voyage.position), stops.roadmap.distances(voyage.home)
    tables = [stops.members @ worth(stops.rows, _KNOTS[:, None]).T for worth in worths]
    useful = (sum(table[:, -1] for table in tables) > LEAST_WORTH) & (
        out + back < voyage.metres + BESIDE_REACH * stops.gap
    )
    kept = np.flatnonzero(useful & ~shapely.intersects_xy(voyage.avoid, *stops.points.T))
    metres = np.zeros((len(kept) + 2, len(kept) + 2))
    metres[:-2, :-2] = stops.metres[np.ix_(kept, kept)] + NEXT_PASS * stops.gap * np.eye(len(kept))
    metres[-2, :-2] = metres[:-2, -2] = np.maximum(out[kept], FIRST_PASS * stops.gap)
    metres[-1, :-2] = metres[:-2, -1] = back[kept]
    metres[-1, -2] = metres[-2, -1] = voyage.roadmap.router.length(voyage.position, voyage.home)
    return _Offer(kept, metres, [table[kept] for table in tables])


def _prizes(worths: Sequence[Worth], stops: Stops, offer: _Offer, pending: Array) -> list[Prizes]:
    """Each search's covariance of the stops' means, once the (m, 2) `pending` readings are taken."""
    water, sites, prizes = stops.water.take(offer.kept), Nodes(pending), []
    points = Nodes(water.points)
    for worth, table in zip(worths, offer.worths, strict=True):
        process = worth.process
        on_points = process.whiten(points)
        whitened = water.average(on_points.T).T
        covariance = process.site_covariance(water, whitened, joint=True)
        variance = covariance.diagonal().clip(0)
        within = (water.average(process.site_covariance(points, on_points, joint=False)) - variance).clip(0)
        noise = PASS_ERROR * within + process.nugget / PASS_READINGS + LEAST_ERROR * variance
        if len(pending):
            on_sites = process.whiten(sites)
            among = process.site_covariance(sites, on_sites, joint=True) + process.nugget * np.eye(len(pending))
            links = whitening(among) @ (sites.covariance(process.kernel, water) - on_sites.T @ whitened)
            covariance = covariance - links.T @ links
        # A stop's regions may hold more doubt than its mean: they are many, or partly out of a boat's reach.
        doubt = np.maximum(variance, stops.average(worth.search.unit_variance[stops.rows])[offer.kept])
        prizes.append(Prizes(covariance, noise, variance, doubt, table @ _TO_LEVELS))
    return prizes
