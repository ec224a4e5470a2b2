"""Sum a history and its estimator up as an outcome."""

import math

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.search import AreaSearch
from aas_ros.mission.estimator import Estimator, TargetEstimator
from aas_ros.mission.history import History
from aas_ros.mission.outcome import INTERVAL, Estimate, Outcome, Progress, Surface, TargetOutcome
from aas_ros.mission.site import Site

FIELD_POINTS = 2_500  # at which the field is estimated
MOST_ACROSS = 400  # points on one side of the surface


def summarise(history: History, site: Site, estimator: Estimator, simulated: bool, detailed: bool = True) -> Outcome:
    """Bring the estimator up to date, and copy out all that it knows. Only a report needs it `detailed`."""
    estimator.update(history.snapshot())
    return Outcome(
        site.frame,
        site.lake,
        site.regions,
        [_target_outcome(history, site, target, detailed) for target in estimator.targets.values()],
        tracks={boat: history.track(boat) for boat, track in history.tracks.items() if track.places},
        minutes=max((track.used for track in history.tracks.values()), default=0.0) / 60,
        distance=sum(track.distance for track in history.tracks.values()),
        unreachable=site.unreachable(history.visited) if history.visited else [],
        keep_out=site.keep_out,
        ending=history.ending,
        simulated=simulated,
    )


def _target_outcome(history: History, site: Site, estimator: TargetEstimator, detailed: bool) -> TargetOutcome:
    target, readings, screening = estimator.target, estimator.readings, estimator.screening
    tallies, progress, flagged = list(history.tallies[target.name]), [], 0
    for tally in tallies:
        flagged += len(tally.raised) - len(tally.dropped)
        undecided = len(site.regions) - flagged - tally.clear
        progress.append(Progress(tally.minutes, tally.readings, flagged, tally.clear, undecided))
    counts = {reason: len(rows) // 4 for reason, rows in history.recordings[target.name].refused.items()}
    counts |= {reason: int(mask.sum()) for reason, mask in screening.rejected.items() if mask.any()}
    rejected = dict(sorted(counts.items(), key=lambda item: -item[1]))
    kept = readings.table[(screening.believed | screening.doubtful) & ~readings.earlier]
    estimate = estimate_of(estimator.search, site.lake if detailed else None, (*estimator.notes, *screening.notes))
    return TargetOutcome(target.name, target.unit, estimate, kept, rejected, progress, tallies=tallies)


def estimate_of(search: AreaSearch, lake: BaseGeometry | None, notes: tuple[str, ...] = ()) -> Estimate:
    """A search's results as plain data, with its surface over the `lake` if one is given."""
    low, high = search.interval(INTERVAL)
    return Estimate(
        search.side,
        search.limit,
        search.confidence,
        search.verdicts,
        search.probability,
        search.mean,
        search.std,
        low,
        high,
        search.expected_wrong_flags,
        search.expected_unflagged,
        search.count,
        search.moment,
        search.fitted,
        notes,
        _surface(search, lake) if lake and search.count and search.fitted else None,
    )


def _surface(search: AreaSearch, lake: BaseGeometry) -> Surface:
    west, south, east, north = lake.bounds
    step = max(math.sqrt(lake.area / FIELD_POINTS), (east - west) / MOST_ACROSS, (north - south) / MOST_ACROSS)
    x, y = np.meshgrid(np.arange(west - step, east + 2 * step, step), np.arange(south - step, north + 2 * step, step))
    wet = shapely.contains_xy(lake.simplify(step / 4).buffer(1.7 * step, quad_segs=2), x, y)
    mean, std = np.full((2, *x.shape), np.nan)
    mean[wet], std[wet] = search.predict(np.column_stack([x[wet], y[wet]]))
    return Surface(x, y, mean, std)
