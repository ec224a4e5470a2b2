"""Does what the boat sends make sense? The findings of `aas check`. Imports no ROS."""

import math
from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import shapely

from aas_ros.mission.sensors.cleaning import OFFLINE, fault, impossible
from aas_ros.mission.site import Site
from aas_ros.mission.status import BoatStatus
from aas_ros.settings import BoatSettings, Settings, Target, quantities

# What lake water reads, generously. This is narrower than what is possible, so that a wrong unit shows.
USUAL = {
    quantities.OXYGEN_MG: (0, 25),
    quantities.OXYGEN_PERCENT: (20, 300),  # less would suggest mg/L
    quantities.CELSIUS: (-2, 40),
    quantities.FAHRENHEIT: (28, 104),
    quantities.PH: (2, 12),
    quantities.TURBIDITY: (-1, 4000),
}
FAR_FACTOR = 30  # with no usual range to go by, readings this many times the limit suggest another unit


class Finding(NamedTuple):
    """One line of the answer."""

    ok: bool
    text: str


def check_log(settings: Settings) -> Iterator[Finding]:
    """A problem if the mission has nowhere to keep its log."""
    if settings.log_dir is None:
        yield Finding(False, "log_dir is not set, and a real mission needs a folder for its log")


def check_position(status: BoatStatus, site: Site, approach: float) -> Iterator[Finding]:
    """Whether the boat has a fix, and lies in the water. `approach` is `area.approach`, in metres."""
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
    """Whether a charge of 0 to 1, or NaN, is enough to set out on."""
    if not charge > 0:
        return Finding(False, "the battery reports no charge level, so a low battery would go unnoticed")
    low = charge <= boat.low_battery
    return Finding(not low, f"the battery is at {charge:.0%}" + (": the boat would go straight home" if low else ""))


def check_readings(target: Target, readings: list[float]) -> Finding:
    """Whether a target's raw values, of which there is at least one, are usable and plausible in its unit."""
    reasons = [fault(target, value) or (OFFLINE if value == 0 and target.zero_is_offline else "") for value in readings]
    values = [value for value, reason in zip(readings, reasons, strict=True) if not reason]
    if len(values) <= len(readings) / 2:
        why = Counter(filter(None, reasons)).most_common(1)[0][0]
        return Finding(False, f"{target.name} readings are of no use: {why} (the last was {readings[-1]:.4g})")
    level = median(values)
    text = f"{target.name} reads {level:.4g} {target.unit}".rstrip()
    if doubt := _doubt(target, level):
        return Finding(False, f"{text}, {doubt}: check the unit and the field")
    return Finding(True, f"{text} (the limit is {target.limit:g})")


def _doubt(target: Target, level: float) -> str:
    if impossible(target, level):
        return "which no water gives"
    if usual := USUAL.get(target.quantity):
        low, high = usual
        return "" if low <= level <= high else f"where lake water gives {low:g} to {high:g}"
    ratio = abs(level / target.limit) if target.limit else math.nan
    return f"over {FAR_FACTOR} times the limit" if ratio > FAR_FACTOR else ""
