"""Read the files that a mission's settings name."""

import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.io.areas.outlines import read_area, read_regions
from aas_ros.io.hints import logged_readings, read_hint, split_column
from aas_ros.io.log import is_log
from aas_ros.io.surveys import read_survey
from aas_ros.mission.records import EARLIER, Cut, Record, Sample
from aas_ros.mission.site import Area, HintMap, Site
from aas_ros.settings import Settings, Target
from aas_ros.survey.analysis import NEAR_METRES, read_earlier

RECENT_HOURS = 6.0  # an earlier survey that is older describes other water
CLOCK_SLACK_HOURS = 2.5  # how far a local clock may be from the sun's time


def load_site(settings: Settings, lake: BaseGeometry | None = None) -> Site:
    """The site with its outlines and hints. `lake`, in degrees, stands in where the settings name no area file."""
    files = settings.area
    if files.file:
        lake = read_area(files.file, files.name)
    if lake is None:
        raise InputError("area.file must name the outline of the water")
    keep_out = shapely.union_all(read_regions(files.keep_out)[1]) if files.keep_out else None
    regions = list(zip(*read_regions(files.regions), strict=True)) if files.regions else []
    hints = [hint for target in settings.targets for hint in _hints(target, lake)]
    return Site(Area(lake, keep_out, regions, hints), settings)


def earlier_records(settings: Settings, site: Site) -> Iterator[Record]:
    """The readings that a new mission starts from: those of each `earlier_file` that did not become a hint."""
    near = site.lake.buffer(NEAR_METRES)
    shapely.prepare(near)
    hinted = {(hint.target, hint.name) for hint in site.area.hints}
    for target in settings.targets:
        if target.earlier_file is None or (target.name, _hint_name(target.earlier_file)) in hinted:
            continue
        tracks: dict[str, list[Sample]] = {}
        for sample in _earlier_samples(target.earlier_file, target, site):
            if shapely.intersects_xy(near, sample.x, sample.y):
                tracks.setdefault(sample.boat, []).append(sample)
        if not tracks:
            raise InputError(f"{target.earlier_file} has no usable {target.name} reading in the area")
        for track in tracks.values():
            for sample in track:
                yield replace(sample, boat=EARLIER, target=target.name, x=round(sample.x, 3), y=round(sample.y, 3))
            yield Cut(track[-1].time, EARLIER)


def _hints(target: Target, lake: BaseGeometry) -> Iterator[HintMap]:
    usual = [name for name in (target.column, target.name) if name]
    for entry in target.hints or ():
        yield read_hint(*split_column(entry), target.name, usual, lake)
    if (path := target.earlier_file) and not _is_recent(path, target, lake.centroid.x):
        hint = read_hint(path, target.earlier_column, target.name, usual, lake)
        logging.getLogger(__name__).warning(
            f"{path} is not known to be from the last {RECENT_HOURS:g} hours, so it serves as a hint, not as readings."
        )
        yield replace(hint, name=_hint_name(path))


def _hint_name(earlier_file: Path) -> str:
    return f"{earlier_file.name} (earlier survey)"


def _is_recent(path: Path, target: Target, longitude: float) -> bool:
    """Whether a survey ended within `RECENT_HOURS`, and began within twice that."""
    if is_log(path):
        header, samples = logged_readings(path, target.earlier_column or target.name, [])
        if header.simulated:
            raise InputError(f"{path} is the log of a simulation, so it says nothing about the water")
        seconds, zoned = np.array([sample.time for sample in samples]), True
    else:
        try:
            clock = read_survey(path, target.earlier_column or target.column or target.name).clock
        except InputError:  # a hint needs no dates; any other flaw is named when the file is read as one
            return False
        seconds, zoned = clock or (np.empty(0), True)
    hours = (time.time() - seconds[np.isfinite(seconds)]) / 3600
    if not len(hours):
        return False
    if not zoned:  # the lake's own time, unless that lies ahead; then this computer's
        by_the_sun = hours + longitude / 15
        hours = by_the_sun if by_the_sun.min() > -CLOCK_SLACK_HOURS else hours + time.localtime().tm_gmtoff / 3600
    return bool(-CLOCK_SLACK_HOURS < hours.min() <= RECENT_HOURS and hours.max() <= 2 * RECENT_HOURS)


def _earlier_samples(path: Path, target: Target, site: Site) -> Iterator[Sample]:
    if not is_log(path):
        yield from read_earlier(path, target.earlier_column or target.column or target.name, target, site)
        return
    header, samples = logged_readings(path, target.earlier_column or target.name, [])
    frame = header.frame
    for sample in samples:
        x, y = site.frame.to_local(*frame.to_degrees(sample.x, sample.y))
        yield replace(sample, x=x, y=y)
