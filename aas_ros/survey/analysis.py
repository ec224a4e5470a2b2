"""Recorded surveys as a mission's recordings, so that the one estimator can judge them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from aas_ros.core.errors import InputError
from aas_ros.io.surveys import Survey, read_survey
from aas_ros.mission.records import EARLIER, Sample
from aas_ros.mission.sensors.cleaning import (
    DUPLICATE,
    GPS_GLITCH,
    NO_TIME,
    OUTSIDE,
    OUTSIDE_BAND,
    OUTSIDE_WINDOW,
    faults,
)
from aas_ros.mission.sensors.positions import glitches
from aas_ros.mission.sensors.recording import Recording
from aas_ros.mission.site import Site
from aas_ros.settings import Target
from aas_ros.survey.coverage import local_points

NEAR_METRES = 100.0  # readings further than this from the area are left out


@dataclass(frozen=True)
class Selection:
    """Which readings to judge. Each pair is the least and the greatest, both included; an end may be infinite."""

    window: tuple[float, float] | None = None  # seconds, as in `Survey.clock`
    depth: tuple[float, float] | None = None  # metres

    def __post_init__(self) -> None:
        if self.window and not self.window[0] <= self.window[1]:
            raise InputError("the time window must start before it ends")
        if self.depth and not self.depth[0] <= self.depth[1]:
            raise InputError("the depth band must give the shallower depth first")

    def excluded(self, survey: Survey) -> dict[str, np.ndarray]:
        """Masks of the survey's rows that are left out, by reason."""
        masks = {}
        if self.window:
            if survey.clock is None:
                raise InputError(f"{survey.path} has no times, so a time window cannot be applied to it")
            masks[OUTSIDE_WINDOW] = (survey.clock.seconds < self.window[0]) | (survey.clock.seconds > self.window[1])
        if self.depth:
            if np.isnan(survey.depth).all():
                raise InputError(f"{survey.path} has no column of depths, so a depth band cannot be applied to it")
            masks[OUTSIDE_BAND] = ~((self.depth[0] <= survey.depth) & (survey.depth <= self.depth[1]))
        return masks


class Stream(NamedTuple):
    """One survey's n rows on a site, in time order."""

    survey: Survey
    order: np.ndarray  # (n,) the survey's row behind each
    table: np.ndarray  # (n, 4): time (NaN if unknown), x, y and value
    usable: np.ndarray  # (n,)
    refused: dict[str, np.ndarray]  # the indices of the other rows, by reason

    def refuse(self, reason: str, mask: np.ndarray) -> None:
        """Give this reason to those rows of the (n,) mask that have none yet."""
        if len(rows := np.flatnonzero(mask & self.usable)):
            self.refused[reason], self.usable[rows] = rows, False


def streams_of(surveys: Sequence[Survey], target: Target, site: Site, selection: Selection) -> list[Stream]:
    """One target's surveys, with each row that is useless in any water refused. Some row must be usable."""
    streams = [_stream(survey, target, site, selection) for survey in surveys]
    if len(streams) > 1:
        _refuse_duplicates(streams)
    if not any(stream.usable.any() for stream in streams):
        raise InputError(_nothing_left(streams[0], site))
    return streams


def record(streams: Sequence[Stream], recording: Recording) -> None:
    """Add every row to the recording, each survey as a boat of its own."""
    for number, stream in enumerate(streams):
        name = f"survey {number}"
        for reason, rows in {"": np.flatnonzero(stream.usable), **stream.refused}.items():
            if len(rows):
                recording.extend(name, stream.table[rows], reason)
        recording.cut(name)


def read_earlier(path: Path, column: str, target: Target, site: Site) -> Iterator[Sample]:
    """An earlier survey as the opening records of a mission."""
    try:
        survey = read_survey(path, column)
    except InputError as error:
        raise InputError(
            f"{error} (`aas analyse` takes more kinds of file, and its cleaned.csv serves here)"
        ) from error
    (stream,) = streams_of([survey], target, site, Selection())
    for time, x, y, value in stream.table[stream.usable].tolist():
        yield Sample(0.0 if math.isnan(time) else time, EARLIER, target.name, x, y, value)


def _stream(survey: Survey, target: Target, site: Site, selection: Selection) -> Stream:
    times = survey.clock.seconds if survey.clock else np.full(len(survey.value), np.nan)
    order = np.argsort(times, kind="stable")
    table = np.column_stack([times, local_points(site.frame, survey.latitude, survey.longitude), survey.value])[order]
    times, points, values, wet = table[:, 0], table[:, 1:3], table[:, 3], survey.wet[order]
    points.round(3, out=points)  # as in a mission's log
    stream = Stream(survey, order, table, np.ones(len(table), bool), {})
    since_dry = np.where(wet, times - np.maximum.accumulate(np.where(wet, -np.inf, times)), 0.0)
    stream.refuse(NO_TIME, np.isnan(times) & (survey.clock is not None))
    for reason, mask in selection.excluded(survey).items():
        stream.refuse(reason, mask[order])
    for reason, mask in faults(target, values, points[:, 0], since_dry).items():
        stream.refuse(reason, mask)
    stream.refuse(GPS_GLITCH, glitches(times, points))
    near = site.lake.simplify(NEAR_METRES / 10).buffer(NEAR_METRES)
    stream.refuse(OUTSIDE, ~shapely.intersects_xy(near, *points.T))
    return stream


def _refuse_duplicates(streams: list[Stream]) -> None:
    """A row that an earlier file has too, as where two exports overlap, counts once."""
    table = np.nan_to_num(np.vstack([stream.table for stream in streams]))
    sizes = [len(stream.table) for stream in streams]
    files, rows = np.arange(len(streams)).repeat(sizes), np.flatnonzero(np.concatenate([s.usable for s in streams]))
    keys = table[rows].view("V32").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    repeated = np.zeros(len(table), bool)
    repeated[rows] = files[rows] != files[rows[first[which]]]
    for stream, mask in zip(streams, np.split(repeated, np.cumsum(sizes)[:-1]), strict=True):
        stream.refuse(DUPLICATE, mask)


def no_usable_reading(survey: Survey, rejected: dict[str, int]) -> str:
    """The message for a survey whose readings were all rejected, given their counts by reason."""
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in Counter(rejected).most_common())
    return f"{survey.path} has no usable reading: {reasons}"


def _nothing_left(stream: Stream, site: Site) -> str:
    survey, counts = stream.survey, {reason: len(rows) for reason, rows in stream.refused.items()}
    if counts.get(OUTSIDE) != max(counts.values(), default=0):
        return no_usable_reading(survey, counts)
    latitude, longitude = np.nanmedian(survey.latitude), np.nanmedian(survey.longitude)
    area = f"{site.frame.latitude:.4f}, {site.frame.longitude:.4f}"
    hint = ""
    if abs(latitude - site.frame.longitude) + abs(longitude - site.frame.latitude) < 1:
        hint = "; one of the files has latitude and longitude swapped"
    elif abs(abs(latitude) - abs(site.frame.latitude)) + abs(abs(longitude) - abs(site.frame.longitude)) < 1e-1:
        hint = "; check the signs, and that this is the right lake"
    return f"{survey.path} lies around {latitude:.4f}, {longitude:.4f}, outside the area around {area}{hint}"
