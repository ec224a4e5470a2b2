"""Where a recorded survey went: which positions to believe, the way travelled, and the water around it."""

import numpy as np
import shapely
from scipy.spatial import cKDTree
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.core.track import LONGEST_GAP
from aas_ros.io.surveys import Survey
from aas_ros.mission.geo import Frame

MAX_SPAN = 200_000.0  # metres
MOORED = 10.0  # metres within which a fixed sonde's GPS wanders
JUMP_METRES, JUMP_SPEED = 30.0, 30.0  # a fix that leaves the track this far and this fast (m/s) is a glitch


def local_points(frame: Frame, latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """(n, 2) metres; NaN for a missing or impossible position, and for the 0° that a GPS sends without a fix."""
    valid = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 180) & ((latitude != 0) | (longitude != 0))
    points = np.full((len(latitude), 2), np.nan)
    points[valid] = np.column_stack(frame.to_local(latitude[valid], longitude[valid]))
    return points


def glitches(times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which points, in time order, leap away from the track and straight back."""
    found = np.zeros(len(points), bool)
    rows = np.flatnonzero(np.isfinite(times + points.sum(axis=1)))
    steps = np.linalg.norm(np.diff(points[rows], axis=0), axis=1)
    leaps = steps > np.maximum(JUMP_METRES, JUMP_SPEED * np.diff(times[rows]))
    skips = np.linalg.norm(points[rows[2:]] - points[rows[:-2]], axis=1)
    found[rows[1:-1]] = leaps[:-1] & leaps[1:] & (skips < steps[1:] / 2)
    return found


def runs(times: np.ndarray, points: np.ndarray) -> list[np.ndarray]:
    """The stretches of continuous track, as (k, 2) points. Separate stations give none."""
    if len(times) < 2 or not np.median(np.diff(times)) < LONGEST_GAP:
        return []
    keep = np.diff(times // 2, prepend=np.nan) != 0  # at a higher rate, GPS noise would count as distance
    keep[-1] = True
    times, points = times[keep], points[keep]
    steps, waits = np.linalg.norm(np.diff(points, axis=0), axis=1), np.diff(times)
    breaks = (steps > JUMP_METRES) & ((waits > LONGEST_GAP) | (steps > JUMP_SPEED * waits))
    return [run for run in np.split(points, np.flatnonzero(breaks) + 1) if len(run) > 1]


def water_around(survey: Survey) -> BaseGeometry:
    """A guess at the water, in longitude and latitude: the track, the gaps between its lanes and a narrow border."""
    times, latitude, longitude = _visited(survey)
    known = np.flatnonzero((np.abs(latitude) <= 90) & (np.abs(longitude) <= 180) & (latitude * longitude != 0))
    if not len(known):
        raise InputError(f"{survey.path} has no reading with a valid position")
    middle = known[np.argsort(latitude[known], kind="stable")[len(known) // 2]]
    frame = Frame(latitude[middle], longitude[middle])
    points = local_points(frame, latitude, longitude)
    points = points[np.isfinite(points).all(axis=1) & ~glitches(times, points)]
    reach = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    usual = np.percentile(reach, 90, method="lower")
    points = points[reach <= 4 * usual + 500]
    span = float(np.ptp(points, axis=0).max())
    if span < MOORED:
        raise InputError(
            f"{survey.path} has only one position ({latitude[middle]:.5f}, {longitude[middle]:.5f}), "
            "and a map needs readings from many places"
        )
    if span > MAX_SPAN:
        raise InputError(f"{survey.path} spans {span / 1000:,.0f} km; choose one lake with --area")
    return frame.unproject(_closed(points, span))


def _visited(survey: Survey) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Times, latitudes and longitudes while the sonde was in the water, in time order."""
    times = survey.clock.seconds if survey.clock else np.full(len(survey.value), np.nan)
    order = np.argsort(times, kind="stable")
    if survey.track is None:
        order = order[survey.wet[order] & (np.isfinite(times[order]) | (survey.clock is None))]
        return times[order], survey.latitude[order], survey.longitude[order]
    order = order[np.isfinite(times[order])]
    fixes, latitude, longitude = survey.track.fixes()
    wet = np.interp(fixes, times[order], survey.wet[order], left=0, right=0) > 0.5
    return fixes[wet], latitude[wet], longitude[wet]


def _closed(points: np.ndarray, span: float) -> BaseGeometry:
    """Grow the points until neighbouring lanes merge, then shrink the whole again."""
    cells = points @ [1, 1j] / (span / 100)
    points = points[np.unique(cells.round(), return_index=True)[1]]
    cloud = shapely.multipoints(points)
    size = max(cloud.convex_hull.area**0.5, span / 4)
    spacing = np.percentile(cKDTree(points).query(points, 2)[0][:, 1], 90)
    border = max(0.03 * size, spacing / 3, 3.0)
    radius = max(0.15 * size, 1.5 * spacing, 2 * border)
    grown = shapely.union_all(shapely.buffer(shapely.points(points), radius, quad_segs=6))
    return grown.buffer(border - radius).simplify(border / 20)
