"""Where a recorded survey went: the way travelled, and the water around it."""

import numpy as np
import shapely
from scipy.spatial import cKDTree
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.core.track import LONGEST_GAP
from aas_ros.io.surveys import Survey
from aas_ros.mission.geo import Frame
from aas_ros.mission.sensors.positions import glitches, leaps

MAX_SPAN = 200_000.0  # metres
MOST_FIXES = 100_000  # of one survey, which is ample to outline it
MOORED = 10.0  # metres within which a fixed sonde's GPS wanders
STRAY_FACTOR, STRAY_METRES = 4, 500.0  # a fix this many times further out than most, and this much more, is elsewhere
TRACK_SECONDS = 2  # between the points of a track; at a higher rate, GPS noise would count as distance


def local_points(frame: Frame, latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """(n, 2) metres; NaN for a missing or impossible position, and for the 0° that a GPS sends without a fix."""
    valid = _valid(latitude, longitude)
    points = np.full((len(latitude), 2), np.nan)
    points[valid] = np.column_stack(frame.to_local(latitude[valid], longitude[valid]))
    return points


def runs(times: np.ndarray, points: np.ndarray) -> list[np.ndarray]:
    """The stretches of continuous track, as (k, 2) points. Separate stations give none."""
    if len(times) < 2 or not np.median(np.diff(times)) < LONGEST_GAP:
        return []
    keep = np.diff(times // TRACK_SECONDS, prepend=np.nan) != 0
    keep[-1] = True
    times, points = times[keep], points[keep]
    steps, waits = np.linalg.norm(np.diff(points, axis=0), axis=1), np.diff(times)
    breaks = leaps(steps, np.where(waits > LONGEST_GAP, 0.0, waits))
    return [run for run in np.split(points, np.flatnonzero(breaks) + 1) if len(run) > 1]


def water_around(*surveys: Survey) -> BaseGeometry:
    """A guess at the water, in longitude and latitude: the tracks, the gaps between their lanes and a narrow border."""
    visits, path = [_visited(survey) for survey in surveys], surveys[0].path
    latitude, longitude = (np.concatenate([visit[axis] for visit in visits]) for axis in (1, 2))
    known = np.flatnonzero(_valid(latitude, longitude))
    if not len(known):
        raise InputError(f"{path} has no reading with a valid position")
    middle = known[np.argpartition(latitude[known], len(known) // 2)[len(known) // 2]]
    frame = Frame(latitude[middle], longitude[middle])
    tracks = [(times, local_points(frame, *degrees)) for times, *degrees in visits]
    points = np.vstack([track[np.isfinite(track[:, 0] + track[:, 1]) & ~glitches(t, track)] for t, track in tracks])
    reach = np.hypot(*(points - np.median(points, axis=0)).T)
    usual = np.sort(reach)[int(0.9 * (len(reach) - 1))]
    points = points[reach <= STRAY_FACTOR * usual + STRAY_METRES]
    span = float(max(np.ptp(axis) for axis in points.T))
    if span < MOORED:
        raise InputError(
            f"{path} has only one position ({latitude[middle]:.5f}, {longitude[middle]:.5f}), "
            "and a map needs readings from many places"
        )
    if span > MAX_SPAN:
        raise InputError(f"{path} spans {span / 1000:,.0f} km; choose one lake with --area")
    return frame.unproject(_closed(points, span))


def _valid(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    return (np.abs(latitude) <= 90) & (np.abs(longitude) <= 180) & ((latitude != 0) | (longitude != 0))


def _visited(survey: Survey) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Times, latitudes and longitudes while the sonde was in the water, in time order."""
    times = survey.clock.seconds if survey.clock else np.full(len(survey.value), np.nan)
    order = np.argsort(times, kind="stable")[:: 1 + len(times) // MOST_FIXES]
    if survey.track is None:
        order = order[survey.wet[order] & (np.isfinite(times[order]) | (survey.clock is None))]
        return times[order], survey.latitude[order], survey.longitude[order]
    order = order[np.isfinite(times[order])]
    fixes, latitude, longitude = survey.track.fixes()
    wet = np.interp(fixes, times[order], survey.wet[order], left=0, right=0) > 0.5
    return fixes[wet], latitude[wet], longitude[wet]


def _closed(points: np.ndarray, span: float) -> BaseGeometry:
    """Grow the points until neighbouring lanes merge, then shrink the whole again."""
    cells = np.round(points / (span / 100)) @ [1000, 1]
    entered = np.flatnonzero(np.diff(cells, prepend=np.nan))
    points = points[entered[np.unique(cells[entered], return_index=True)[1]]]
    cloud = shapely.multipoints(points)
    size = max(cloud.convex_hull.area**0.5, span / 4)
    spacing = np.percentile(cKDTree(points).query(points, 2)[0][:, 1], 90)
    border = max(0.03 * size, spacing / 3, 3.0)
    radius = max(0.15 * size, 1.5 * spacing, 2 * border)
    grown = shapely.union_all(shapely.buffer(shapely.points(points), radius, quad_segs=6))
    return grown.buffer(border - radius).simplify(border / 20)
