"""Do the intervals of the area past the limit hold, and is change found only where there is some?

`reliability` prints these figures. Each run is three lawnmower surveys of one random field, judged as by `aas compare`.
The second crosses the first on the same water, and the third follows the second after part of the lake has changed.
A drifting field drifts alike in each, but a region is read at another moment, so some of its "false" changes are real.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import cKDTree
from shapely.affinity import rotate

from aas_ros.benchmarks.common import Figure, Options, in_parallel
from aas_ros.core.arrays import Array, lattice
from aas_ros.io.surveys import Survey
from aas_ros.io.tracks import Timestamps
from aas_ros.mission.change import change_between
from aas_ros.mission.geo import Frame
from aas_ros.mission.site import Area, Site
from aas_ros.runtime.surveying import judge_surveys
from aas_ros.settings import parse
from aas_ros.settings.sim import FIELD_KINDS
from aas_ros.sim.fields import Field, random_field

FRAME = Frame(46.0, -89.0)
LAKE = shapely.Point(0, 0).buffer(250).union(shapely.box(0, -80, 400, 80))
LIMIT, LENGTH_SCALE, NOISE = 10.0, 80, 0.1  # the field's standard deviation is 1
SPEED, PERIOD = 1.5, 2.0  # m/s, and seconds between readings
SPACINGS, SHARES = (40, 100), (0.03, 0.5)  # the range of metres between lanes, and of the water above the limit
ACCURACIES = (0.0, 0.1)  # in turn; each survey's sensor is off by a draw with this standard deviation
RISE, RISE_RADIUS = 2.0, 120  # of the round patch that the third survey meets


class Trial(NamedTuple):
    covered: list[bool]  # by survey: whether the interval holds the true area
    width: float  # of the first interval, as a share of the lake
    false_changes: float  # share of the regions
    risen: list[bool]  # by region that rose by over 1: whether it was called worse


def figures(options: Options) -> list[Figure]:
    """The figures for each kind of field, and for all."""
    results, every = [], []
    for number, kind in enumerate(FIELD_KINDS):
        trials = in_parallel(_trial, [(number, seed) for seed in options.seeds(10)], f"areas, {kind}")
        results += _figures(kind, trials)[:2]
        every += trials
    return results + _figures("all", every)


def lanes(lake: shapely.Geometry, spacing: float, degrees: float, step: float) -> Array:
    """(n, 2) points `step` apart along lanes over a lake, turned anticlockwise from east."""
    inner = rotate(lake.buffer(-10), -degrees, (0, 0))
    west, south, east, north = inner.bounds
    corners = []
    for number, y in enumerate(np.arange(south + spacing / 2, north, spacing)):
        left, _, right, _ = inner.intersection(shapely.LineString([(west, y), (east, y)])).bounds
        corners += [(left, y), (right, y)][:: -1 if number % 2 else 1]
    line = rotate(shapely.LineString(corners), degrees, (0, 0))
    return shapely.get_coordinates(shapely.line_interpolate_point(line, np.arange(0, line.length, step)))


def _trial(kind: int, seed: int) -> Trial:
    rng, accuracy = np.random.default_rng([seed, kind]), ACCURACIES[seed % len(ACCURACIES)]
    field = random_field(LAKE, FIELD_KINDS[kind], LENGTH_SCALE, 1.0, (1 - rng.uniform(*SHARES), LIMIT), rng)
    place = {"cell": 50, "datum": [FRAME.latitude, FRAME.longitude]}
    settings = parse({"targets": ["value"], "value": {"above": LIMIT, "accuracy": accuracy}, "area": place})
    site = Site(Area(FRAME.unproject(LAKE)), settings)
    pixels = lattice(np.arange(-250, 400, 2.0), np.arange(-250, 250, 2.0))
    pixels = pixels[shapely.contains_xy(LAKE, *pixels.T)]
    spacing, degrees, centre = rng.uniform(*SPACINGS), rng.uniform(0, 180), rng.uniform(-150, 150, 2)

    def rise(points: Array) -> Array:
        return RISE * np.exp(-(((points - centre) / RISE_RADIUS) ** 2).sum(1))

    covered, widths, searches = [], [], []
    for turn, changed in ((0, False), (90, False), (90, True)):
        points = lanes(LAKE, spacing, degrees + turn, SPEED * PERIOD)
        times = PERIOD * np.arange(len(points))
        values = np.array([field(x, y, time) for (x, y), time in zip(points, times, strict=True)])
        values += changed * rise(points) + NOISE * rng.standard_normal(len(points)) + accuracy * rng.standard_normal()
        wet = shapely.contains_xy(LAKE, *points.T)
        survey = Survey(Path(), "value", "", values, Timestamps(times + 2e9, True), *FRAME.to_degrees(*points.T), wet)
        judged = judge_surveys(settings, {"value": [survey]}, site=site)
        extent = judged.outcome.targets[0].estimate.extent
        assert extent is not None
        found = _as_found(field, pixels, times[cKDTree(points).query(pixels)[1]])
        truth = LAKE.area * np.mean(found + changed * rise(pixels) > LIMIT)
        covered.append(bool(extent.low <= truth <= extent.high))
        widths.append((extent.high - extent.low) / LAKE.area)
        searches += judged.estimator.searches
    same, other = (change_between(searches[0], later).trends for later in searches[1:])
    risen = (other == "worse")[rise(site.regions.centres) > 1].tolist()
    return Trial(covered, widths[0], float(np.isin(same, ["worse", "better"]).mean()), risen)


def _as_found(field: Field, points: Array, times: Array) -> Array:
    """(n,): the field at each point at its own time, to the minute."""
    values, minutes = np.empty(len(points)), (times / 60).round()
    for minute in np.unique(minutes):
        x, y = points[minutes == minute].T
        values[minutes == minute] = field(x, y, 60 * minute)
    return values


def _figures(label: str, trials: list[Trial]) -> list[Figure]:
    covered, widths, false_changes, risen = zip(*trials, strict=True)
    shares = {
        "90% intervals of the area cover": np.mean(covered),
        "regions said to change where none did": np.mean(false_changes),
        "median width of that interval, of the lake": np.median(widths),
        "regions that rose by over 1 std, called worse": np.concatenate(risen).mean(),
    }
    return [Figure(f"surveys, {label}: {name}", 100 * float(share), "%") for name, share in shares.items()]
