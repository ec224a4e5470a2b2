"""The most valuable way from a start to home that fits a budget, through some of K stops.

Stops share their worth, since a visit to one tells of its neighbours. The search takes out or forces in a few stops,
repairs the tour greedily, and keeps the result if it is worth more.
"""

import math
from collections.abc import Iterable, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from aas_ros.core.arrays import Array

LEVELS = 512  # steps in which the share of variance removed is looked up
FREE_DETOUR = 0.1  # added to each detour, as a share of the gap between stops, so that no stop has an infinite rate
LEAST_GAIN = 0.002  # flags; a stop that adds less is not worth a place in the tour
FORCE_SHARE = 0.5  # of the changes, those that force a stop in
OVERFILL = 1.5  # budgets that a tour may take before it is trimmed
SHUNNED = 0.2  # factor on the rate of stops just taken out, half of the time
JITTER = 0.3  # of the logarithm of each stop's rate, so that repairs differ


class Prizes:
    """What the K stops' means are worth to one search, given the stops that are visited.

    A visit reads its stop's mean with variance `noise` (K,). `covariance` (K, K) is that of the means.
    `worth[k, level]` is what stop k's water is worth once its variance is level / LEVELS × `doubt[k]` below
    `variance[k]`, which is at most `doubt[k]`.
    """

    def __init__(self, covariance: Array, noise: Array, variance: Array, doubt: Array, worth: Array) -> None:
        self._covariance, self._noise = covariance, noise
        self._per_level, self._worth = LEVELS / doubt, worth.ravel()
        self._levels = variance * self._per_level
        self._tops = np.arange(len(noise)) * (LEVELS + 1) + self._levels + 0.499

    def explained(self) -> Array:
        """(K,) the share of each stop's doubt that is removed."""
        return (self._levels - self._covariance.diagonal() * self._per_level).clip(0) / LEVELS

    def total(self) -> float:
        """The worth of all the water."""
        return float(self._look_up(self._covariance.diagonal().copy()).sum())

    def gains(self, stops: Array, sign: int) -> Array:
        """What the total gains by adding a visit (`sign` 1) to each of `stops`, or taking one away (−1)."""
        rows, variance = self._covariance[stops], self._covariance.diagonal()
        rows *= rows
        rows *= (-1 / (variance[stops] + sign * self._noise[stops]))[:, None]
        rows += variance
        return self._look_up(rows).sum(1) - self.total()

    def after(self, stop: int, sign: int) -> "Prizes":
        """Σ ← Σ − Σₖ Σₖᵀ / (Σₖₖ ± noise): with the minus, it undoes a visit."""
        changed, row = copy(self), self._covariance[stop]
        changed._covariance = self._covariance - row[:, None] * (row / (row[stop] + sign * self._noise[stop]))
        return changed

    def _look_up(self, variance: Array) -> Array:
        variance *= self._per_level
        return self._worth.take(
            (self._tops - np.minimum(variance, self._levels, out=variance)).astype(np.intp), mode="clip"
        )


class Budget(NamedTuple):
    """The `metres` that there are, and what those left unplanned are worth.

    Readings on the way may call for more metres, exponentially distributed with mean `need`, that gain `rate` each.
    """

    metres: float
    need: float = 0.0
    rate: float = 0.0

    def worth(self, length: float) -> float:
        """Of what a tour of `length` leaves: rate × E min(left, needed) = rate × need × (1 − exp(−left / need))."""
        return self.need * (self.rate - self.price(length))

    def price(self, length: float) -> float:
        """What one more metre takes from that worth."""
        return self.rate * math.exp(min(length - self.metres, 0) / self.need) if self.need > 0 else 0.0


class Tour:
    """Stops in order, at first none. Each may come up to `visits` times, and `gap` is their usual distance.

    `metres` (K + 2, K + 2) is by water between the stops, the start and home, in that order.
    """

    def __init__(self, metres: Array, prizes: Sequence[Prizes], budget: Budget, gap: float, visits: int) -> None:
        self._metres, self.prizes, self.budget, self._gap = metres, list(prizes), budget, gap
        self._count, self._visits, self._free = len(metres) - 2, visits, FREE_DETOUR * gap
        self.path = np.array([self._count, self._count + 1])

    @property
    def stops(self) -> Array:
        return self.path[1:-1]

    @property
    def length(self) -> float:
        return float(self._metres[self.path[:-1], self.path[1:]].sum())

    @property
    def worth(self) -> float:
        return sum(prizes.total() for prizes in self.prizes)

    def through(self, stops: Iterable[int]) -> "Tour":
        """A tour that follows `stops` as far as the budget allows, and spends what is left. This one must be empty."""
        tour = copy(self)
        for stop in stops:
            tour._insert(stop, len(tour.path) - 1)
        tour._repair(np.ones(self._count))
        return tour

    def improved(self, rounds: int, rng: np.random.Generator) -> "Tour":
        """The best tour found in `rounds` changes."""
        best = self
        for _ in range(rounds):
            tour, jitter = copy(best), np.exp(JITTER * rng.standard_normal(self._count))
            if rng.random() < FORCE_SHARE or not len(tour.stops):
                tour._force_in(jitter, rng)
            else:
                tour._take_out(jitter, rng)
            tour._repair(jitter)
            if tour._merit() > best._merit():
                best = tour
        return best

    def _merit(self) -> float:
        """Of two tours that are worth about the same, the shorter leaves more room."""
        return self.worth + self.budget.worth(self.length) - LEAST_GAIN * self.length / self._gap

    def _force_in(self, jitter: Array, rng: np.random.Generator) -> None:
        """Add a stop, drawn by its gain, and then all that pay better than the best that was left out."""
        stops, gains, detours, places = self._offers()
        chances = np.where(gains > LEAST_GAIN, gains, 0) ** 2 * np.sqrt(detours)
        if chances.any():
            rate, chosen = (gains / (detours + self._free)).max(), rng.choice(len(stops), p=chances / chances.sum())
            self._insert(stops[chosen], places[chosen])
            self._fill(jitter, OVERFILL * self.budget.metres, rate)

    def _take_out(self, jitter: Array, rng: np.random.Generator) -> None:
        """Drop a stretch of the tour, or the stops round a place. They are slow to come back."""
        count, centre = rng.integers(1, max(4, len(self.stops) // 4) + 1), rng.integers(len(self.stops))
        by_place = self._metres[self.stops[centre], self.stops]
        apart = by_place if rng.random() < 0.5 else np.abs(np.arange(len(self.stops)) - centre)
        dropped = np.sort(np.argsort(apart)[:count])[::-1] + 1
        jitter[self.path[dropped]] *= rng.choice([SHUNNED, 1])
        for place in dropped:
            self._remove(place)

    def _repair(self, jitter: Array) -> None:
        self._shorten()
        self._trim()
        self._fill(jitter, self.budget.metres)
        if self._shorten():
            self._fill(jitter, self.budget.metres)

    def _offers(self, limit: float = np.inf) -> tuple[Array, Array, Array, Array]:
        """The stops left out that fit a tour of `limit` metres, and for each its gain, detour and place in the path."""
        path, rows = self.path, self._metres[self.path, : self._count]
        legs = self._metres[path[:-1], path[1:]]
        detours = rows[:-1] + rows[1:] - legs[:, None]
        least = detours.min(0)
        least[np.bincount(self.stops, minlength=self._count) >= self._visits] = np.inf
        stops = np.flatnonzero(least < limit - legs.sum())
        gains = sum(prizes.gains(stops, 1) for prizes in self.prizes)
        return stops, np.asarray(gains), least[stops].clip(0), detours[:, stops].argmin(0) + 1

    def _fill(self, jitter: Array, limit: float, least_rate: float | None = None) -> None:
        """Add the stops that pay most per metre, up to `limit` metres: those that pay their price, or `least_rate`."""
        while True:
            stops, gains, detours, places = self._offers(limit)
            rates = np.where(gains > LEAST_GAIN, gains, 0) / (detours + self._free) * jitter[stops]
            if least_rate is None:
                rates *= gains * jitter[stops] > self.budget.price(self.length) * detours
            if rates.max(initial=0) <= (least_rate or 0):
                return
            best = rates.argmax()
            self._insert(stops[best], places[best])

    def _trim(self) -> None:
        """Drop the stops that pay least per metre until the tour fits, and then any that does not pay its price."""
        while len(self.stops):
            path, metres = self.path, self._metres
            legs = metres[path[:-1], path[1:]]
            losses = -np.sum([prizes.gains(self.stops, -1) for prizes in self.prizes], axis=0)
            savings = (legs[:-1] + legs[1:] - metres[path[:-2], path[2:]]).clip(0)
            margins = losses - self.budget.price(legs.sum() - savings.max()) * savings
            if legs.sum() > self.budget.metres:
                self._remove((losses / (savings + self._free)).argmin() + 1)
            elif margins.min() < LEAST_GAIN / 2:
                self._remove(margins.argmin() + 1)
            else:
                return

    def _shorten(self) -> bool:
        before, self.path = self.path, shortened(self.path, self._metres)
        return not np.array_equal(before, self.path)

    def _insert(self, stop: int, place: int) -> None:
        self.path = np.concatenate([self.path[:place], [stop], self.path[place:]])
        self.prizes = [prizes.after(stop, 1) for prizes in self.prizes]

    def _remove(self, place: int) -> None:
        self.prizes = [prizes.after(self.path[place], -1) for prizes in self.prizes]
        self.path = np.concatenate([self.path[:place], self.path[place + 1 :]])


def nearest_first(metres: Array, start: int, end: int) -> Array:
    """A path from `start` to `end` through all other indices of `metres`, always to the nearest that is left."""
    path, left = [start], np.ones(len(metres), bool)
    left[[start, end]] = False
    for _ in range(left.sum()):
        path.append(int(np.where(left, metres[path[-1]], np.inf).argmin()))
        left[path[-1]] = False
    return np.array([*path, end])


def shortened(path: Array, metres: Array) -> Array:
    """The `path` (indices into the symmetric `metres`) with the same ends, after every reversal that shortens it."""
    path = path.copy()
    while len(path) > 3:
        among = metres[path][:, path]
        legs = among.diagonal(1)
        savings = legs[:, None] + legs - among[:-1, :-1] - among[1:, 1:]
        np.fill_diagonal(savings, 0)
        first, last = sorted(divmod(savings.argmax(), len(legs)))
        if savings[first, last] < 1e-3:
            break
        path[first + 1 : last + 1] = path[last:first:-1].copy()
    return path
