"""Read the files that a mission's settings name."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.io.areas.outlines import read_area, read_regions
from aas_ros.io.log import is_log, read_records
from aas_ros.mission.records import EARLIER, Cut, Record, Sample
from aas_ros.mission.site import Area, Site
from aas_ros.settings import Settings, Target
from aas_ros.survey.analysis import NEAR_METRES, read_earlier


def load_site(settings: Settings, lake: BaseGeometry | None = None) -> Site:
    """`lake`, in longitude and latitude, stands in where the settings name no area file."""
    files = settings.area
    if files.file:
        lake = read_area(files.file, files.name)
    if lake is None:
        raise InputError("area.file must name the outline of the water")
    keep_out = shapely.union_all(read_regions(files.keep_out)[1]) if files.keep_out else None
    regions = list(zip(*read_regions(files.regions), strict=True)) if files.regions else []
    return Site(Area(lake, keep_out, regions), settings)


def earlier_records(settings: Settings, site: Site) -> Iterator[Record]:
    """The accepted readings of the earlier surveys that a new mission starts from."""
    near = site.lake.buffer(NEAR_METRES)
    shapely.prepare(near)
    for target in settings.targets:
        if target.earlier_file is None:
            continue
        last = None
        for record in _earlier(target.earlier_file, target, site):
            if isinstance(record, Cut):
                yield record
            elif not record.rejected and shapely.intersects_xy(near, record.x, record.y):
                last = replace(record, boat=EARLIER, target=target.name, x=round(record.x, 3), y=round(record.y, 3))
                yield last
        if last is None:
            raise InputError(f"{target.earlier_file} has no usable {target.name} reading in the area")
        yield Cut(last.time, EARLIER)


def _earlier(path: Path, target: Target, site: Site) -> Iterator[Sample | Cut]:
    column = target.earlier_column or target.name
    if not is_log(path):
        yield from read_earlier(path, column, target, site)
        return
    header, records = read_records(path)
    if header.simulated:
        raise InputError(f"{path} is the log of a simulation, so it says nothing about the water")
    frame = header.frame
    samples = [record for record in records if isinstance(record, Sample) and record.target == column]
    for boat in dict.fromkeys(sample.boat for sample in samples):  # one track at a time
        for sample in samples:
            if sample.boat == boat:
                x, y = site.frame.to_local(*frame.to_degrees(sample.x, sample.y))
                yield replace(sample, x=x, y=y)
        yield Cut(samples[-1].time, EARLIER)
