"""Where a boat should go to settle the doubt about its latest readings."""

from typing import NamedTuple

import numpy as np

from aas_ros.mission.sensors.recording import Readings
from aas_ros.mission.sensors.screening import Screening
from aas_ros.mission.sensors.suspects import past_limit
from aas_ros.mission.sensors.witnesses import BACK_CELLS, SMALL_CELLS
from aas_ros.mission.site import Point
from aas_ros.settings import Target

PATIENCE_CELLS = 1.0  # how far a boat goes on with doubtful readings, in case they end or fade
RECENT_CELLS = 2.0  # a doubtful stretch further astern is left to later passes
MOST_SILENT = 60  # places


class Recheck(NamedTuple):
    way: list[Point]  # places to pass, in order; none if there is nothing to settle
    silent: np.ndarray  # (k, 2) water that the model has not heard of, but where reading on would add nothing


def recheck(readings: Readings, screening: Screening, target: Target, boat: Point, cell: float) -> Recheck:
    """What the boat at a place should do about the doubtful readings on its track.

    While they go on, it returns to where they began: a dead probe stays dead there, and a working one recovers. Once
    they have ended, it crosses them again if they would raise a flag. It does either once.
    """
    nothing = Recheck([], np.empty((0, 2)))
    trusted = screening.believed
    if (trusted | readings.earlier).all():
        return nothing
    tracks = [np.flatnonzero(readings.streams == each) for each in np.unique(readings.streams[~readings.earlier])]
    rows = min(tracks, key=lambda rows: np.hypot(*(readings.points[rows[-1]] - boat)))
    points, believed, doubtful = readings.points[rows], trusted[rows], screening.doubtful[rows]

    def metres(place: np.ndarray, part: slice) -> np.ndarray:
        return np.hypot(*(points[part] - place).T)

    def way(*places: np.ndarray) -> list[Point]:
        return [(float(x), float(y)) for x, y in places]

    last = np.flatnonzero(doubtful).max(initial=-1) if believed[-1] else len(rows) - 1
    if last < 0:
        return nothing
    first = np.flatnonzero(believed[:last]).max(initial=-1) + 1
    stretch, near = slice(first, last + 1), SMALL_CELLS * cell
    if believed[-1]:
        middle = (first + last) // 2
        matters = past_limit(readings.values[rows[middle]], target) and metres(points[first], stretch).max() > near
        since = metres(points[middle], slice(last + 1, None))
        been_back = (np.maximum.accumulate(since) - since).max() > near / 2
        wanted = matters and not been_back and since.max() < RECENT_CELLS * cell
        return Recheck(way(points[middle]) if wanted else [], nothing.silent)

    _, entered = np.unique((points[stretch] // (cell / 2)) @ [1, 1j], return_index=True)
    silent = points[stretch][np.sort(entered)[-MOST_SILENT:]]
    gone = np.flatnonzero(metres(points[first], stretch) > PATIENCE_CELLS * cell)
    if not (first and len(gone) and doubtful[-1]):
        return Recheck([], silent)
    back = np.flatnonzero(metres(points[first], slice(first)) > BACK_CELLS * cell).max(initial=0)
    passed = (metres(points[first], slice(first + gone[0], None)) < near).any()
    arrived = (metres(points[back], slice(first + gone[0], None)) < near).any()
    return Recheck([] if arrived else way(points[back]) if passed else way(points[first], points[back]), silent)
