"""Experimental designs: the stations from a pool that best map the field, whatever its values.

Each criterion gives the gain of adding a station to those chosen. Selection is greedy, lazy where gains can only
fall (submodularity), and is followed by exchanges.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.lapack import dpotrf, dpotri

from aas_ros.core.arrays import Array, first_best, largest
from aas_ros.core.errors import InputError
from aas_ros.core.inference.gaussian_process import MIN_NUGGET, whitening

MAX_POOL = 2_500
MOST_EXCHANGE_ROUNDS = 3
LAZY_BATCH = 64  # stale gains refreshed at once
EIGEN_RANK = 128  # directions of the field that E-optimality tracks; it is exact on pools up to this size


class Criterion(ABC):
    """Over a pool whose field has `covariance`, read with variance `noise`."""

    submodular = False

    def __init__(self, covariance: Array, noise: float) -> None:
        self.field = covariance
        self.noise = max(noise, MIN_NUGGET * covariance.diagonal().max())
        self.readings = covariance + self.noise * np.eye(len(covariance))

    @abstractmethod
    def gains(self, chosen: list[int], options: Array) -> Array:
        """How much the criterion improves when each of `options` joins `chosen`."""


class AOptimal(Criterion):
    """The least trace of the field's posterior covariance: the mean squared error."""

    @cached_property
    def _squared(self) -> Array:
        return self.field @ self.field.T

    def gains(self, chosen: list[int], options: Array) -> Array:
        whiten = _whiten(self.readings, chosen)
        links, squared_links = whiten @ self.field[chosen], whiten @ self._squared[chosen]
        removed = self._squared.diagonal() + (links * (links @ links.T @ links - 2 * squared_links)).sum(0)
        return removed[options] / _variance_left(self.readings, chosen, options)


class DOptimal(Criterion):
    """The least entropy left at the other stations, which is the most entropy at the chosen."""

    submodular = True

    def gains(self, chosen: list[int], options: Array) -> Array:
        return 0.5 * np.log(_variance_left(self.readings, chosen, options) / self.noise)


class EOptimal(Criterion):
    """The least largest eigenvalue of the field's posterior covariance: the worst direction."""

    @cached_property
    def _factor(self) -> Array:
        size = len(self.field)
        values, vectors = eigh(self.field, subset_by_index=(max(0, size - EIGEN_RANK), size - 1))
        return vectors * np.sqrt(values.clip(0))

    def gains(self, chosen: list[int], options: Array) -> Array:
        factor, whiten = self._factor, _whiten(self.readings, chosen)
        modes = factor * np.linalg.norm(factor, axis=0)  # covariance of each station with each eigenvector
        on_modes = whiten @ modes[chosen]
        values, vectors = np.linalg.eigh(factor.T @ factor - on_modes.T @ on_modes)
        left = modes[options] - (whiten @ self.field[chosen][:, options]).T @ on_modes
        pull = (left @ vectors) ** 2 / _variance_left(self.readings, chosen, options)[:, None]
        # The new largest eigenvalue λ lies between the old top two, where Σ pull / (values − λ) = 1.
        low, high = np.zeros(len(options)), np.full(len(options), values[-1] - (values[-2] if len(values) > 1 else 0))
        alive = np.arange(len(options))
        for _ in range(30):
            drop = (low[alive] + high[alive]) / 2
            more = (pull[alive] / (values - values[-1] + drop[:, None] + 1e-300)).sum(1) > 1
            low[alive[more]], high[alive[~more]] = drop[more], drop[~more]
            alive = alive[high[alive] >= low.max()]  # the rest cannot be best, and keep a lower bound
        return low + 1e-6 * pull[:, -1]  # where the top two are equal, no one station helps; prefer one that starts to


class MutualInformation(Criterion):
    """The most information shared between readings at the chosen stations and at all the others."""

    submodular = True

    @cached_property
    def _precision(self) -> Array:
        lower = dpotri(dpotrf(self.readings, lower=True)[0], lower=True, overwrite_c=True)[0]
        return lower + np.tril(lower, -1).T

    def gains(self, chosen: list[int], options: Array) -> Array:
        """½ log of var(y | chosen) / var(y | all the rest); the second is a Schur complement of the precision."""
        return 0.5 * np.log(
            _variance_left(self.readings, chosen, options) * _variance_left(self._precision, chosen, options)
        )


CRITERIA: dict[str, type[Criterion]] = {"a": AOptimal, "d": DOptimal, "e": EOptimal, "mi": MutualInformation}


def select(covariance: Array, noise: float, count: int, criterion: str) -> list[int]:
    """Indices of `count` stations: greedy, then exchanged."""
    if criterion not in CRITERIA:
        raise InputError(f"unknown design {criterion!r}; choose from {', '.join(CRITERIA)}")
    if count > len(covariance):
        raise InputError(f"cannot place {count} stations among {len(covariance)} candidates")
    measure = CRITERIA[criterion](covariance, noise)
    return exchange(measure, greedy(measure, count, lazy=measure.submodular))


def greedy(criterion: Criterion, count: int, lazy: bool) -> list[int]:
    """Add the best station `count` times. When `lazy`, old gains serve as upper bounds, and few are recomputed."""
    chosen: list[int] = []
    bounds = np.full(len(criterion.field), np.inf)
    for _ in range(count):
        stale = bounds > -np.inf
        while stale.any():
            fresh_best = bounds[~stale].max(initial=-np.inf)
            options = np.flatnonzero(stale & (bounds >= fresh_best - 1e-4 * abs(fresh_best)))
            if not len(options):
                break
            if lazy and chosen:
                options = options[largest(bounds[options], LAZY_BATCH)]
            bounds[options], stale[options] = criterion.gains(chosen, options), False
        chosen.append(first_best(np.where(stale, -np.inf, bounds)))
        bounds[chosen[-1]] = -np.inf
    return chosen


def exchange(criterion: Criterion, chosen: list[int]) -> list[int]:
    """Move each station in turn to the best place given the others, until none moves."""
    chosen = list(chosen)
    for _ in range(MOST_EXCHANGE_ROUNDS):
        before = list(chosen)
        for slot in range(len(chosen)):
            others = chosen[:slot] + chosen[slot + 1 :]
            options = np.append(chosen[slot], np.delete(np.arange(len(criterion.field)), chosen))
            chosen[slot] = int(options[first_best(criterion.gains(others, options))])
        if chosen == before:
            break
    return chosen


def _whiten(matrix: Array, chosen: list[int]) -> Array:
    return whitening(matrix[np.ix_(chosen, chosen)]) if chosen else np.empty((0, 0))


def _variance_left(matrix: Array, chosen: list[int], options: Array) -> Array:
    """The diagonal, at `options`, of the Schur complement that removes `chosen`."""
    links = _whiten(matrix, chosen) @ matrix[np.ix_(np.array(chosen, int), options)]
    diagonal = matrix.diagonal()[options]
    return np.maximum(diagonal - np.einsum("ko,ko->o", links, links), 1e-14 * diagonal)
