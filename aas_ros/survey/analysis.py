"""From a recorded survey to verdicts, by the node's own cleaning, segments and model."""

import math
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from tqdm import tqdm

from aas_ros.core.errors import InputError
from aas_ros.core.routes import path_length
from aas_ros.core.track import segment_length
from aas_ros.io.surveys import Survey, read_survey
from aas_ros.mission.estimator import Estimator
from aas_ros.mission.history import History
from aas_ros.mission.outcome import Outcome
from aas_ros.mission.records import EARLIER, Cut, Sample
from aas_ros.mission.sensors.cleaning import STUCK, Cleaner
from aas_ros.mission.site import Site
from aas_ros.mission.summary import summarise
from aas_ros.settings import Settings, Target
from aas_ros.survey.coverage import glitches, local_points, runs

NO_TIME, GPS_GLITCH, OUTSIDE = "no time", "GPS glitch", "outside the area"
NEAR_METRES = 100.0  # readings further than this from the area are left out
LONGEST_PAUSE = 3600.0  # seconds between readings that still count as time on the water


class Cleaned(NamedTuple):
    readings: np.ndarray  # (n, 4): time (NaN if the survey has none), x, y and value, in time order
    rejected: dict[str, int]


def analyse(survey: Survey, settings: Settings, site: Site) -> tuple[Outcome, Estimator]:
    """The verdicts on the settings' first target, and the estimator that gave them."""
    target = settings.targets[0]
    cleaned = clean(survey, target, site)
    times, tracks = cleaned.readings[:, 0], runs(cleaned.readings[:, 0], cleaned.readings[:, 1:3])
    waits, distance = np.diff(times), sum(map(path_length, tracks), 0.0)
    if times[-1] - times[0] > 86_400:
        survey.notes.append(f"The readings span {np.ptp(times) / 86_400:,.1f} days, but are judged as one survey.")
    length = min(segment_length(site.regions, distance), site.regions.resolution / 2)
    history, estimator = History([target], length), Estimator(replace(settings, targets=(target,)), site)
    for row in cleaned.readings.tolist():
        history.recordings[target.name].add("boat", *row)
    history.cut_all()
    outcome = summarise(history, site, estimator, simulated=False)
    outcome.targets[0].rejected |= cleaned.rejected
    outcome.tracks = {f"track {number}": track for number, track in enumerate(tracks, 1)}
    outcome.minutes, outcome.distance = float(waits[waits <= LONGEST_PAUSE].sum() / 60), distance
    return outcome, estimator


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
    return Cleaned(table[:, :4], dict(rejected.most_common()))


def read_earlier(path: Path, column: str, target: Target, site: Site) -> Iterator[Sample | Cut]:
    """An earlier survey as the opening records of a mission."""
    try:
        survey = read_survey(path, column)
    except InputError as error:
        raise InputError(
            f"{error} (`aas analyse` takes more kinds of file, and its cleaned.csv serves here)"
        ) from error
    for time, x, y, value in clean(survey, target, site).readings.tolist():
        yield Sample(0.0 if math.isnan(time) else time, EARLIER, target.name, x, y, value)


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
