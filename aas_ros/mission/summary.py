"""Sum a history and its estimator up as an outcome."""

from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.search import AreaSearch
from aas_ros.mission.estimator import Estimator, TargetEstimator
from aas_ros.mission.extent import lake_extent, region_extents
from aas_ros.mission.history import History
from aas_ros.mission.outcome import INTERVAL, Estimate, Outcome, Progress, Surface, TargetOutcome
from aas_ros.mission.site import Site


def summarise(history: History, site: Site, estimator: Estimator, simulated: bool, detailed: bool = True) -> Outcome:
    """Bring the estimator up to date, and copy out all that it knows. Only a report needs it `detailed`."""
    estimator.update(history.snapshot())
    outcome = Outcome(
        site.frame,
        site.lake,
        site.regions,
        [],
        tracks={boat: history.track(boat) for boat, track in history.tracks.items() if track.places},
        minutes=max((track.used for track in history.tracks.values()), default=0.0) / 60,
        distance=sum(track.distance for track in history.tracks.values()),
        unreachable=site.unreachable(history.visited) if history.visited else [],
        keep_out=site.keep_out,
        ending=history.ending,
        simulated=simulated,
        named=bool(site.area.regions),
        marks=list(history.marks),
        trips=max((track.trips for track in history.tracks.values()), default=1),
        revisions=[revision.summary for revision in history.revisions],
    )
    for target in estimator.targets.values():
        estimate = estimate_of(target.search, outcome.water if detailed else None, outcome.named)
        outcome.targets.append(_target_outcome(history, target, estimate))
    return outcome


def estimate_of(search: AreaSearch, lake: BaseGeometry | None, named: bool = False) -> Estimate:
    """A search's results as plain data.

    With a `lake` it has the costly parts too: the surface, and the area past the limit in the lake and, if the regions
    are `named`, in each of them.
    """
    low, high = search.interval(INTERVAL)
    return Estimate(
        search.limits,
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
        surface=_surface(search, lake) if lake and search.count and search.fitted else None,
        extent=lake_extent(search, lake) if lake else None,
        extents=region_extents(search) if lake and named else (),
    )


def _target_outcome(history: History, estimator: TargetEstimator, estimate: Estimate) -> TargetOutcome:
    target, screening = estimator.target, estimator.screening
    tallies, progress, flagged = list(history.tallies[target.name]), [], 0
    for tally in tallies:
        flagged += len(tally.raised) - len(tally.dropped)
        undecided = len(estimate.verdicts) - flagged - tally.clear
        progress.append(Progress(tally.minutes, tally.readings, flagged, tally.clear, undecided))

    table, own = estimator.readings.table, ~estimator.readings.earlier
    rejected = {why: np.array(rows).reshape(-1, 4) for why, rows in history.recordings[target.name].refused.items()}
    for why, mask in screening.rejected.items():
        rejected[why] = np.vstack([rejected.get(why, table[:0]), table[mask & own]])
    kept = (screening.believed | screening.doubtful) & own
    return TargetOutcome(
        target.name,
        target.unit,
        replace(estimate, notes=(*estimator.notes, *screening.notes)),
        table[kept],
        estimator.sources[kept],
        screening.doubtful[kept],
        {why: rows for why, rows in rejected.items() if len(rows)},
        progress,
        tallies=tallies,
        warnings=list(screening.warnings),
    )


def _surface(search: AreaSearch, lake: BaseGeometry) -> Surface:
    x, y, mean, std = surface = Surface.blank(lake)
    near = lake.simplify(surface.step / 4).buffer(1.7 * surface.step, quad_segs=2)  # so that contours reach the shore
    wet = shapely.contains_xy(near, x, y)
    wet[wet] = search.near(np.column_stack([x[wet], y[wet]]))
    mean[wet], std[wet] = search.predict(np.column_stack([x[wet], y[wet]]))
    return surface
