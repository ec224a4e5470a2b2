"""The readings told to a search, in order."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from aas_ros.core.arrays import Array, as_points, finite
from aas_ros.core.errors import InputError
from aas_ros.core.inference.averages import Footprint, Nodes

MAX_READINGS = 6_000  # the exact posterior's memory grows with the square of this


class Observations:
    def __init__(self, dimension: int) -> None:
        self.values, self.times = np.empty(0), np.empty(0)  # times are NaN where none was given
        self.at_least = np.empty(0, bool)
        self.nodes = Nodes(np.empty((0, dimension)))
        self._dimension = dimension
        self._node_index: dict[tuple[float, ...], int] = {}  # lagged readings share most of their points

    def __len__(self) -> int:
        return len(self.values)

    def add(self, where: Any, value: Any, time: Any, at_least: Any) -> None:
        """Check the readings, and only then keep them."""
        footprints = self._footprints(where)
        points: Array = np.empty(0) if footprints else as_points("a reading's position", where, self._dimension)
        count = len(footprints or points)
        values = finite("a reading", value).ravel()
        if len(values) != count:
            raise InputError(f"there are {count} positions but {len(values)} readings")
        times = np.full(count, np.nan) if time is None else _each("time", finite("a reading's time", time), count)
        bounded = _each("at_least", np.array(at_least, bool), count)
        if len(self) + count > MAX_READINGS:
            raise InputError(f"a search takes at most {MAX_READINGS:,} readings; merge a stream into segments first")
        if not footprints and self.nodes.weights is None:
            self.nodes = Nodes(np.concatenate([self.nodes.points, points]))
        elif count:
            self._add_footprints(footprints or [Footprint(point[None], np.ones(1)) for point in points])
        self.values = np.concatenate([self.values, values])
        self.times = np.concatenate([self.times, times])
        self.at_least = np.concatenate([self.at_least, bounded])

    def hours(self) -> Array:
        """Hours since the first timed reading; 0 for readings without a time."""
        timed = ~np.isnan(self.times)
        return (
            np.where(timed, self.times - self.times[timed.argmax()], 0) / 3600 if timed.any() else np.zeros(len(self))
        )

    def _footprints(self, where: Any) -> list[Footprint]:
        given = [where] if isinstance(where, Footprint) else where
        if not (isinstance(given, list | tuple) and given and all(isinstance(one, Footprint) for one in given)):
            return []
        checked = []
        for footprint in given:
            points = as_points("a footprint", footprint.points, self._dimension)
            weights = finite("a footprint's weights", footprint.weights)
            if weights.shape != (len(points),) or (weights < 0).any() or weights.sum() <= 0:
                raise InputError("a footprint needs one weight a point, none negative and not all zero")
            checked.append(Footprint(points, weights / weights.sum()))
        return checked

    def _add_footprints(self, footprints: list[Footprint]) -> None:
        old, index, columns = self.nodes, self._node_index, []
        fresh: list[tuple[float, ...]] = []
        for point in map(tuple, np.vstack([footprint.points for footprint in footprints]).tolist()):
            if point not in index:
                index[point] = len(old.points) + len(fresh)
                fresh.append(point)
            columns.append(index[point])
        if old.weights is None:
            data, indices, starts = np.ones(len(old)), np.arange(len(old)), np.arange(len(old) + 1)
        else:
            data, indices, starts = old.weights.data, old.weights.indices, old.weights.indptr
        points = np.concatenate([old.points, np.reshape(fresh, (-1, self._dimension))])
        data = np.concatenate([data, *(footprint.weights for footprint in footprints)])
        starts = np.append(starts, starts[-1] + np.cumsum([len(footprint.weights) for footprint in footprints]))
        weights = csr_array((data, np.append(indices, columns), starts), shape=(len(starts) - 1, len(points)))
        self.nodes = Nodes(points, weights)


def _each(name: str, values: Array, count: int) -> Array:
    if values.size not in (1, count):
        raise InputError(f"there are {count} readings but {values.size} values of {name}")
    return values.ravel() if values.size == count else np.full(count, values.item())
