"""Does what the boat sends make sense? The findings of `aas check`. Imports no ROS."""

import math
from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import shapely

from aas_ros.mission.records import Sample
from aas_ros.mission.sensors.cleaning import Cleaner
from aas_ros.mission.site import Site
from aas_ros.mission.status import BoatStatus
from aas_ros.settings import BoatSettings, Settings, Target

# What lake water reads, generously: (a word in the target's name, its unit) -> (lowest, highest).
USUAL = {
    ("oxygen", "mg/l"): (0, 25),
    ("oxygen", "ppm"): (0, 25),
    ("do", "mg/l"): (0, 25),
    ("oxygen", "%"): (20, 300),  # less would suggest mg/L
    ("do", "%"): (20, 300),
    ("temperature", "c"): (-2, 40),
    ("temperature", "f"): (28, 104),
    ("", "ph"): (2, 12),
    ("ph", ""): (2, 12),
    ("", "ntu"): (-1, 4000),
    ("", "fnu"): (-1, 4000),
    ("", "us/cm"): (5, 80000),
    ("", "ms/cm"): (0.005, 80),
}
FAR_FACTOR = 30  # with no usual range to go by, readings this many times the limit suggest another unit


class Finding(NamedTuple):
    ok: bool
    text: str


def check_log(settings: Settings) -> Iterator[Finding]:
    if settings.log_dir is None:
        yield Finding(False, "log_dir is not set, and a real mission needs a folder for its log")


def check_position(status: BoatStatus, site: Site, approach: float) -> Iterator[Finding]:
    rejected = ", ".join(f"{count} rejected as {why}" for why, count in status.rejected_positions.items())
    if status.position is None:
        yield Finding(False, f"there is no fix ({rejected or 'no position has arrived'})")
        return
    latitude, longitude = site.frame.to_degrees(*status.position)
    yield Finding(
        not rejected, f"there is a fix at {latitude:.6f}, {longitude:.6f}" + (rejected and f", but {rejected}")
    )
    point = shapely.Point(status.position)
    outside = site.lake.distance(point)
    if outside > approach:
        yield Finding(False, f"the boat is {outside:.0f} m outside the area, further than area.approach allows")
    elif outside:
        yield Finding(False, f"the boat is {outside:.1f} m outside the area: it would be led straight in")
    elif not site.open_water.intersects(point):
        yield Finding(False, "the boat is in a keep-out zone")
    else:
        yield Finding(True, "the boat is inside the area")


def check_battery(boat: BoatSettings, charge: float) -> Finding:
    if not charge > 0:
        return Finding(False, "the battery reports no charge level, so a low battery would go unnoticed")
    low = charge <= boat.low_battery
    return Finding(not low, f"the battery is at {charge:.0%}" + (": the boat would go straight home" if low else ""))


def check_readings(target: Target, readings: list[tuple[float, float]]) -> Finding:
    """`readings` are (time, value). They pass through the mission's own cleaning."""
    cleaner = Cleaner(target)
    samples = [each for time, value in readings for each in cleaner.add(Sample(time, "", target.name, 0, 0, value))]
    samples += cleaner.flush()
    values = [sample.value for sample in samples if not sample.rejected]
    if len(values) <= len(samples) / 2:
        why = Counter(sample.rejected for sample in samples if sample.rejected).most_common(1)[0][0]
        return Finding(False, f"{target.name} readings are of no use: {why} (the last was {readings[-1][1]:.4g})")
    level = median(values)
    text = f"{target.name} reads {level:.4g} {target.unit}".rstrip()
    if doubt := _doubt(target, level):
        return Finding(False, f"{text}, {doubt}: check the unit and the field")
    return Finding(True, f"{text} (the limit is {target.limit:g})")


def _doubt(target: Target, level: float) -> str:
    unit = target.unit.lower().replace("µ", "u").replace("μ", "u")
    for mark in (" ", "°", "deg", "saturation", "sat"):
        unit = unit.replace(mark, "")
    for word in (*target.name.lower().split("_"), ""):
        if usual := USUAL.get((word, unit)):
            low, high = usual
            return "" if low <= level <= high else f"where lake water gives {low:g} to {high:g}"
    ratio = abs(level / target.limit) if target.limit else math.nan
    return f"over {FAR_FACTOR} times the limit" if ratio > FAR_FACTOR else ""
