"""From recorded surveys to verdicts, by the estimator that missions use."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from aas_ros.core.errors import InputError
from aas_ros.core.regions import polygonal
from aas_ros.core.routes import path_length
from aas_ros.core.track import segment_length
from aas_ros.io.areas.outlines import read_regions
from aas_ros.io.surveys import Survey
from aas_ros.mission.estimator import Estimator
from aas_ros.mission.history import History
from aas_ros.mission.outcome import Outcome
from aas_ros.mission.site import Site, default_cell, grid_of
from aas_ros.mission.summary import summarise
from aas_ros.runtime.loading import load_site
from aas_ros.settings import Settings
from aas_ros.survey.analysis import Selection, Stream, no_usable_reading, record, streams_of
from aas_ros.survey.coverage import runs, water_around

LONGEST_PAUSE = 3600.0  # seconds between readings that still count as time on the water
DEPTH_SPREAD = 2.0  # metres between the shallow and the deep readings, past which they are not one layer
SMALL_PART = 0.25  # of a lake: a survey of less gets regions of its own
EVERYTHING = Selection()


class Judged(NamedTuple):
    settings: Settings  # with only the targets that were judged
    site: Site
    outcome: Outcome
    estimator: Estimator
    notes: list[str]  # about the files and the area; those about a sensor are in its target's outcome


def judge_surveys(
    settings: Settings,
    surveys: Mapping[str, Sequence[Survey]],
    selection: Selection = EVERYTHING,
    site: Site | None = None,
) -> Judged:
    """Judge the targets that `surveys` names, each on all its surveys, and on `survey_site` unless a site is given."""
    settings = replace(settings, targets=tuple(target for target in settings.targets if target.name in surveys))
    every = [survey for each in surveys.values() for survey in each]
    site = site or survey_site(settings, every, selection)
    streams = {target.name: streams_of(surveys[target.name], target, site, selection) for target in settings.targets}
    travels = [_travel(each) for each in streams.values()]
    tracks, distance, minutes = max(travels, key=lambda travel: travel[1:])  # the targets share their boats
    notes = [note for survey in every for note in survey.notes]
    warnings = {name: _warnings(each) for name, each in streams.items()}
    if not settings.area.file:
        notes.append("No outline was given, so the area is the water around the readings. It may take in some land.")
    elif not settings.area.regions and (share := site.regions.volumes.sum() / site.lake.area) < SMALL_PART:
        notes.append(f"The survey covers {100 * share:.2g}% of the outline, and only that part is judged.")

    history = History(settings.targets, min(segment_length(site.regions, distance), site.regions.resolution / 2))
    for name in surveys:
        record(streams.pop(name), history.recordings[name])
    estimator = Estimator(settings, site)
    outcome = summarise(history, site, estimator, simulated=False)
    for target in outcome.targets:
        if not len(target.readings):
            raise InputError(no_usable_reading(surveys[target.name][0], target.rejected))
        target.warnings += warnings[target.name]
    outcome.tracks = {f"track {number}": track for number, track in enumerate(tracks, 1)}
    outcome.minutes, outcome.distance = minutes, distance
    return Judged(settings, site, outcome, estimator, list(dict.fromkeys(notes)))


def survey_site(settings: Settings, surveys: Iterable[Survey], selection: Selection = EVERYTHING) -> Site:
    """The site that the settings name or, without an outline, the water around all the surveys.

    Where the surveys cover a small part of an outline, and the settings leave the regions open, only that has regions.
    """
    tracks = {(each.path, len(each.value), np.nansum(each.latitude)): each for each in surveys}  # targets share them
    chosen = [_selected(survey, selection) for survey in tracks.values()]
    if not any(survey.wet.any() for survey in chosen):  # so that the refusal can count the reasons
        chosen = [replace(survey, wet=np.ones_like(survey.wet)) for survey in chosen]
    area = settings.area
    if not area.file:
        named = read_regions(area.regions)[1] if area.regions else []
        return load_site(settings, shapely.union_all([water_around(*chosen), *named]))
    site = load_site(settings)
    if not (area.cell or area.regions):
        with suppress(InputError):  # the readings outline nothing, as from a buoy
            part = polygonal(site.lake.intersection(site.frame.project(water_around(*chosen)).buffer(0)))
            if 0 < part.area < SMALL_PART * site.lake.area:
                site.cell = default_cell(part)
                site.regions = grid_of(part, site.cell, settings)
    return site


def _selected(survey: Survey, selection: Selection) -> Survey:
    """A copy in which only the selected rows count as taken in the water."""
    return replace(survey, wet=~np.logical_or.reduce([~survey.wet, *selection.excluded(survey).values()]))


def _travel(streams: list[Stream]) -> tuple[list[np.ndarray], float, float]:
    """The stretches of track as (k, 2) points, their length in metres, and the minutes on the water."""
    tracks, times = [], []
    for stream in streams:
        times.append(stream.table[stream.usable, 0])
        tracks += runs(times[-1], stream.table[stream.usable, 1:3])
    waits = np.diff(np.sort(np.concatenate(times)))
    return tracks, sum(map(path_length, tracks), 0.0), float(waits[waits <= LONGEST_PAUSE].sum() / 60)


def _warnings(streams: list[Stream]) -> list[str]:
    """Signs that one target's readings are not one survey of one layer of water."""
    notes = []
    times = np.concatenate([stream.table[stream.usable, 0] for stream in streams])
    if (days := (np.fmax.reduce(times) - np.fmin.reduce(times)) / 86_400) > 1:
        notes.append(f"The readings span {days:,.1f} days, but are judged as one survey.")
    depths = np.concatenate([stream.survey.depth[stream.order[stream.usable]] for stream in streams])
    if np.isfinite(depths).any():
        shallow, deep = np.nanpercentile(depths, [2, 98])
        if deep - shallow > DEPTH_SPREAD:
            notes.append(
                f"The depth varies from {shallow:.1f} to {deep:.1f} m. If that is the sonde's depth, "
                "the verdicts mix layers of water: choose one with --depth-band."
            )
    return notes
