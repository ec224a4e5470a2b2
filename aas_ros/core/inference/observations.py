"""The readings told to a search, in order."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from aas_ros.core.arrays import Array, as_points, finite, unmasked
from aas_ros.core.errors import InputError
from aas_ros.core.inference.averages import Footprint, Nodes
from aas_ros.core.inference.probe import TRAIL_SEGMENTS, Probe, Trail
from aas_ros.core.inference.water import WaterMap

MAX_READINGS = 6_000  # the exact posterior's memory grows with the square of this
LONG_AGO = -1e9  # seconds; the start of the stretches that pad a short trail


class Observations:
    """n values. Each is of a point, of a footprint, or of a trail, whose footprint depends on the probe."""

    def __init__(self, dimension: int) -> None:
        self.values, self.times = np.empty(0), np.empty(0)  # times are NaN where none was given
        self.at_least = np.empty(0, bool)
        self.nodes = Nodes(np.empty((0, dimension)))  # as an instant probe would read them
        self._dimension = dimension
        self._node_index: dict[tuple[float, ...], int] = {}  # lagged readings share most of their points
        self._lifted: Array | None = None
        self._trail_rows = np.empty(0, int)  # which readings have a trail of more than one stretch
        self._trail_points = np.empty((0, TRAIL_SEGMENTS), int)
        self._trail_times = np.empty((0, TRAIL_SEGMENTS + 1))  # the stretches' starts and the end, from the last start
        self._through: dict[Probe, Nodes] = {}
        self._lagged: dict[Probe, csr_array] = {}

    def __len__(self) -> int:
        return len(self.values)

    def add(self, where: Any, value: Any, time: Any, at_least: Any) -> None:
        """Check the readings, and only then keep them. One with a masked value, place or time is left out."""
        given = [where] if isinstance(where, Footprint | Trail) else where
        shaped = isinstance(given, list | tuple) and given and all(isinstance(one, Footprint | Trail) for one in given)
        value, hidden_values = unmasked(value)
        if shaped:
            places, hidden = [self._checked(one) for one in given], np.zeros(len(given), bool)
        else:
            where, hidden = unmasked(where)
            points = as_points("a reading's position", where, self._dimension)
            hidden = np.broadcast_to(hidden, np.shape(where)).reshape(points.shape).sum(1) > 0
        count, values = len(hidden), finite("a reading", value).ravel()
        if len(values) != count:
            raise InputError(f"there are {count} positions but {len(values)} readings")
        time, hidden_times = unmasked(time)
        times = np.full(count, np.nan) if time is None else _each("time", _seconds(time), count)
        bounded = _each("at_least", finite("at_least", at_least), count) != 0
        kept = ~(hidden | hidden_values.ravel() | hidden_times.ravel())
        if len(self) + kept.sum() > MAX_READINGS:
            raise InputError(f"a search takes at most {MAX_READINGS:,} readings; merge a stream into segments first")

        if not shaped and self.nodes.weights is None:
            self.nodes = Nodes(np.concatenate([self.nodes.points, points[kept]]))
        elif kept.any():
            places = places if shaped else [Footprint(point[None], np.ones(1)) for point in points]
            self._add_places([place for place, keep in zip(places, kept, strict=True) if keep])
        self.values = np.concatenate([self.values, values[kept]])
        self.times = np.concatenate([self.times, times[kept]])
        self.at_least = np.concatenate([self.at_least, bounded[kept]])
        self._through, self._lagged = {}, {}

    def has_trails(self, count: int) -> bool:
        """Whether a probe's lag would move any of the first `count` readings."""
        return bool((self._trail_rows < count).any())

    def through(self, probe: Probe, water: WaterMap | None = None) -> Nodes:
        """The water that each reading comes from, if `probe` made it."""
        if probe not in self._through:
            points, weights = self.nodes.points, self._weights(probe)
            nodes = Nodes(points, weights, self._lift(water) if water else None)
            if weights is not None and weights.nnz == len(self):  # points alone are much quicker
                nodes = Nodes(points, None, nodes.lifted).take(weights.indices)
            self._through[probe] = nodes
        return self._through[probe]

    def average(self, at_points: Array, probe: Probe) -> Array:
        """Turn (m, ...) values at the points of `nodes` into (n, ...) averages over each reading's water."""
        return at_points if (weights := self._weights(probe)) is None else weights @ at_points

    def hours(self) -> Array:
        """Hours since the first timed reading; 0 for readings without a time."""
        timed = ~np.isnan(self.times)
        return np.where(timed, self.times - self.times[timed.argmax()], 0) / 3600 if timed.any() else timed * 0.0

    def _weights(self, probe: Probe) -> csr_array | None:
        instant, rows = self.nodes.weights, self._trail_rows
        if instant is None or not probe.lag or not len(rows):
            return instant
        if probe not in self._lagged:
            shares = probe.shares(self._trail_times[:, :-1], self._trail_times[:, -1])
            shares[:, -1] -= 1  # what an instant probe would read
            row, stretch = np.nonzero(shares)
            moved = (shares[row, stretch], (rows[row], self._trail_points[row, stretch]))
            self._lagged[probe] = instant + csr_array(moved, shape=instant.shape)
        return self._lagged[probe]

    def _lift(self, water: WaterMap) -> Array:
        known = water.lift(self.nodes.points[:0]) if self._lifted is None else self._lifted
        self._lifted = np.vstack([known, water.lift(self.nodes.points[len(known) :])])
        return self._lifted

    def _checked(self, place: Footprint | Trail) -> Footprint | Trail:
        points = as_points("a footprint", place.points, self._dimension)
        if isinstance(place, Trail):
            return Trail(points[-TRAIL_SEGMENTS:], place.starts[-TRAIL_SEGMENTS:], place.end)
        weights = finite("a footprint's weights", place.weights)
        if weights.shape != (len(points),) or (weights < 0).any() or weights.sum() <= 0:
            raise InputError("a footprint needs one weight per point, none negative and not all zero")
        return Footprint(points, weights / weights.sum())

    def _add_places(self, places: list[Footprint | Trail]) -> None:
        old, index = self.nodes, self._node_index
        fresh: list[tuple[float, ...]] = []
        columns, masses, trails = [], [], []
        for row, place in enumerate(places, len(old)):
            used = []
            for point in map(tuple, place.points.tolist()):
                if point not in index:
                    index[point] = len(old.points) + len(fresh)
                    fresh.append(point)
                used.append(index[point])
            columns.append(used if isinstance(place, Footprint) else used[-1:])
            masses.append(place.weights if isinstance(place, Footprint) else np.ones(1))
            if isinstance(place, Trail) and len(used) > 1:
                padding, times = TRAIL_SEGMENTS - len(used), np.append(place.starts, place.end) - place.starts[-1]
                trails.append((row, used[:1] * padding + used, [LONG_AGO] * (padding + 1) + times[1:].tolist()))
        if old.weights is None:
            data, indices, starts = np.ones(len(old)), np.arange(len(old)), np.arange(len(old) + 1)
        else:
            data, indices, starts = old.weights.data, old.weights.indices, old.weights.indptr
        points = np.concatenate([old.points, np.reshape(fresh, (-1, self._dimension))])
        starts = np.append(starts, starts[-1] + np.cumsum([len(used) for used in columns]))
        entries = np.concatenate([data, *masses]), np.concatenate([indices, *columns]), starts
        self.nodes = Nodes(points, csr_array(entries, shape=(len(starts) - 1, len(points))))
        if trails:
            rows, trail_points, trail_times = zip(*trails, strict=True)
            self._trail_rows = np.append(self._trail_rows, rows)
            self._trail_points = np.vstack([self._trail_points, trail_points])
            self._trail_times = np.vstack([self._trail_times, trail_times])


def _seconds(time: Any) -> Array:
    """Numbers stay as they are. Dates become seconds since 1970, and durations seconds."""
    try:
        times = np.asarray(time)
        if times.dtype == object and hasattr(times.flat[0], "timestamp"):
            times = np.array([moment.timestamp() for moment in times.flat])
    except (ValueError, AttributeError, IndexError):
        raise InputError("a reading's time must be seconds, a datetime or a datetime64") from None
    if times.dtype.kind in "mM":
        times = (times - np.zeros((), times.dtype)) / np.timedelta64(1, "s")
    return finite("a reading's time", times)


def _each(name: str, values: Array, count: int) -> Array:
    if values.size not in (1, count):
        raise InputError(f"there are {count} readings but {values.size} values of {name}")
    return values.ravel() if values.size == count else np.full(count, values.item())
