"""From a recorded survey to verdicts, by the node's own cleaning, segments and model."""

import math
from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from tqdm import tqdm

from aas_ros.core.errors import InputError
from aas_ros.core.regions import Regions
from aas_ros.core.routes import path_length
from aas_ros.core.search import AreaSearch
from aas_ros.core.track import MOST_SEGMENTS, Segment, Segmenter, segment_length
from aas_ros.io.surveys import Survey, read_survey
from aas_ros.mission.estimator import new_search, tell
from aas_ros.mission.outcome import Outcome, Progress, TargetOutcome
from aas_ros.mission.records import EARLIER, Cut, Sample
from aas_ros.mission.sensors.cleaning import STUCK, Cleaner
from aas_ros.mission.site import Site
from aas_ros.settings import Settings, Target
from aas_ros.survey.coverage import glitches, local_points, runs

NO_TIME, GPS_GLITCH, OUTSIDE = "no time", "GPS glitch", "outside the area"
NEAR_METRES = 100.0  # readings further than this from the area are left out
STAGES = 8  # at which the verdicts are recorded for the progress chart
LONGEST_PAUSE = 3600.0  # seconds between readings that still count as time on the water


class Cleaned(NamedTuple):
    readings: np.ndarray  # (n, 4): time (NaN if the survey has none), x, y and value, in time order
    at_least: np.ndarray
    rejected: dict[str, int]


def analyse(survey: Survey, settings: Settings, site: Site, stages: int = STAGES) -> Outcome:
    """The verdicts on the settings' first target."""
    target = settings.targets[0]
    cleaned = clean(survey, target, site)
    times, tracks = cleaned.readings[:, 0], runs(cleaned.readings[:, 0], cleaned.readings[:, 1:3])
    waits = np.diff(times, prepend=times[0])
    minutes = np.cumsum(np.where(waits <= LONGEST_PAUSE, waits, 0)) / 60
    if times[-1] - times[0] > 86_400:
        survey.notes.append(f"The readings span {np.ptp(times) / 86_400:,.1f} days, but are judged as one survey.")

    search, progress = new_search(settings, target, site.regions), []
    segments, in_time_order = merge(cleaned, target, site.regions)
    batches = np.array_split(np.arange(len(segments)), min(stages, len(segments)) if in_time_order else 1)
    for batch in tqdm(batches, "Modelling", leave=False, disable=None):
        tell(search, (segments[index] for index in batch))
        done = len(times) if search.count == len(segments) else np.searchsorted(times, segments[batch[-1]].time) + 1
        progress.append(_progress(search, float(minutes[done - 1]), int(done)))
    progress = [Progress(0.0, 0, 0, 0, len(site.regions)), *progress] if len(batches) > 1 else []
    return Outcome(
        site.frame,
        site.lake,
        site.regions,
        [TargetOutcome(target.name, target.unit, search, cleaned.readings, cleaned.rejected, progress)],
        tracks={f"track {number}": track for number, track in enumerate(tracks, 1)},
        minutes=float(minutes[-1]),
        distance=sum(map(path_length, tracks), 0.0),
        keep_out=site.keep_out,
    )


def clean(survey: Survey, target: Target, site: Site) -> Cleaned:
    cleaner, kept = Cleaner(target), array("d")
    rejected: Counter[str] = Counter()

    def sort(decided: list[Sample]) -> None:
        for sample in decided:
            while sample.rejected == STUCK and kept and kept[-2] == sample.value:  # with hindsight, the whole run was
                del kept[-5:]
                rejected[STUCK] += 1
            if sample.rejected:
                rejected[sample.rejected] += 1
            else:
                kept.extend((sample.time, sample.x, sample.y, sample.value, sample.at_least))

    for sample, wet in tqdm(_samples(survey, target, site), "Cleaning", len(survey.value), leave=False, disable=None):
        sort(cleaner.add(sample, wet))
    sort(cleaner.flush())
    if not kept:
        raise InputError(_nothing_left(survey, site, rejected))
    table = np.reshape(kept, (-1, 5))
    if survey.clock is None:
        table[:, 0] = np.nan
    return Cleaned(table[:, :4], table[:, 4] > 0, dict(rejected.most_common()))


def merge(cleaned: Cleaned, target: Target, regions: Regions) -> tuple[list[Segment], bool]:
    """Few enough segments for the model, and whether they follow the track.

    Scattered readings, and a track so long that its segments would outgrow the regions, are merged by place instead.
    """
    times, points = cleaned.readings[:, 0], cleaned.readings[:, 1:3]
    timed = bool(np.isfinite(times[0]))
    length = segment_length(regions, sum(map(path_length, runs(times, points)), 0.0))
    if timed and length <= regions.resolution / 2:
        segments = list(_segments(cleaned.readings, cleaned.at_least, Segmenter(length, target.response_time)))
        if len(segments) <= 1.2 * MOST_SEGMENTS:
            return segments, True
    if timed and target.response_time:  # a slow probe reports the water that it passed a while ago
        points = np.column_stack([np.interp(times - target.response_time, times, axis) for axis in points.T])
    readings = np.column_stack([np.zeros(len(times)), points, cleaned.readings[:, 3]])
    segments = []
    for rows in _by_place(points, segment_length(regions, 0)):
        (segment,) = _segments(readings[rows], cleaned.at_least[rows], Segmenter(math.inf))
        segments.append(segment._replace(time=float(times[rows].mean()) if timed else None))  # type: ignore[arg-type]
    return segments, False


def read_earlier(path: Path, column: str, target: Target, site: Site) -> Iterator[Sample | Cut]:
    """An earlier survey as the opening records of a mission: one sample for each of its segments."""
    try:
        survey = read_survey(path, column)
    except InputError as error:
        if "--" not in str(error):
            raise
        raise InputError(f"{error}: run `aas analyse` so, and start from its cleaned.csv") from error
    for footprint, value, time, at_least in merge(clean(survey, target, site), target, site.regions)[0]:
        x, y = (footprint.weights @ footprint.points).tolist()
        yield Sample(time or 0.0, EARLIER, target.name, x, y, value, at_least=at_least)
        yield Cut(time or 0.0, EARLIER)


def _samples(survey: Survey, target: Target, site: Site) -> Iterator[tuple[Sample, bool]]:
    times = survey.clock.seconds if survey.clock else np.zeros(len(survey.value))
    order = np.argsort(times, kind="stable")
    times, points = times[order], local_points(site.frame, survey.latitude[order], survey.longitude[order])
    near = site.lake.simplify(NEAR_METRES / 10).buffer(NEAR_METRES)
    faults = [
        np.isnan(times),
        glitches(times, points) & (survey.clock is not None),
        ~np.isnan(points[:, 0]) & ~shapely.intersects_xy(near, *points.T),
    ]
    reasons = ("", NO_TIME, GPS_GLITCH, OUTSIDE)
    table = np.column_stack([times, points, survey.value[order], survey.wet[order], np.select(faults, [1, 2, 3])])
    for block in np.array_split(table, 1 + len(table) // 10_000):
        for time, x, y, value, wet, fault in block.tolist():
            yield Sample(time, "boat", target.name, x, y, value, reasons[int(fault)]), wet > 0


def _segments(readings: np.ndarray, at_least: np.ndarray, segmenter: Segmenter) -> Iterator[Segment]:
    for start in range(0, len(readings), 10_000):
        block = slice(start, start + 10_000)
        for (time, x, y, value), saturated in zip(readings[block].tolist(), at_least[block].tolist(), strict=True):
            if segment := segmenter.add(time, x, y, value, saturated):
                yield segment
    if segment := segmenter.flush():
        yield segment


def _by_place(points: np.ndarray, side: float) -> list[np.ndarray]:
    """The rows in each square of a grid, which is coarsened until there are few enough squares."""
    while True:
        columns, rows = ((points - points.min(axis=0)) // side).astype(np.int64).T
        squares, which = np.unique(rows * (columns.max() + 1) + columns, return_inverse=True)
        if len(squares) <= MOST_SEGMENTS:
            return np.split(np.argsort(which, kind="stable"), np.bincount(which).cumsum()[:-1])
        side *= max(1.1, math.sqrt(len(squares) / MOST_SEGMENTS))


def _progress(search: AreaSearch, minutes: float, readings: int) -> Progress:
    flagged, clear = int(search.flagged.sum()), int(search.clear.sum())
    return Progress(minutes, readings, flagged, clear, len(search.regions) - flagged - clear)


def _nothing_left(survey: Survey, site: Site, rejected: Counter[str]) -> str:
    if rejected.most_common(1)[0][0] != OUTSIDE:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in rejected.most_common())
        return f"{survey.path} has no usable reading: {reasons}"
    latitude, longitude = np.nanmedian(survey.latitude), np.nanmedian(survey.longitude)
    area = f"{site.frame.latitude:.4f}, {site.frame.longitude:.4f}"
    hint = ""
    if abs(latitude - site.frame.longitude) + abs(longitude - site.frame.latitude) < 1:
        hint = "; one of the files has latitude and longitude swapped"
    elif abs(abs(latitude) - abs(site.frame.latitude)) + abs(abs(longitude) - abs(site.frame.longitude)) < 1e-1:
        hint = "; check the signs, and that this is the right lake"
    return f"{survey.path} lies around {latitude:.4f}, {longitude:.4f}, outside the area around {area}{hint}"
