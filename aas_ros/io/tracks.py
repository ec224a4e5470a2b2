"""GPS tracks, and placing a sonde's readings on one by their times."""

from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aas_ros.core.errors import InputError
from aas_ros.io.text import parse_xml, read_bytes, reading_as
from aas_ros.mission.sensors.positions import glitches, place

MAX_GAP = 30.0  # seconds between two fixes, beyond which the boat's place in between is unknown
_METRES_PER_DEGREE = 111_000
_SHIFTS = np.arange(-26, 26.5, 0.5) * 3600  # what a wrong time zone can do


class Timestamps(NamedTuple):
    seconds: np.ndarray  # (n,) since 1970; NaN where a row has no time
    zoned: bool  # False: a wall clock in an unknown zone, counted as if it showed UTC


class GpsTrack(NamedTuple):
    """The fixes of a GPS as (n,) arrays, in any order and with invalid ones among them."""

    clock: Timestamps
    latitude: np.ndarray
    longitude: np.ndarray
    columns: str = ""  # which of a table's columns were taken as what

    def fixes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Times, latitudes and longitudes of the valid fixes, in order and without glitches."""
        valid = np.isfinite(self.clock.seconds) & (np.abs(self.latitude) <= 90) & (np.abs(self.longitude) <= 180)
        valid &= (self.latitude != 0) | (self.longitude != 0)
        times, first = np.unique(self.clock.seconds[valid], return_index=True)
        latitude, longitude = self.latitude[valid][first], self.longitude[valid][first]
        east = np.unwrap(longitude, period=360) * np.cos(np.radians(latitude[:1]))
        keep = ~glitches(times, _METRES_PER_DEGREE * np.column_stack([east, latitude]))
        return times[keep], latitude[keep], longitude[keep]

    def at(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Latitude and longitude at each of (n,) times; NaN before the track, after it and in its gaps."""
        known, latitude, longitude = self.fixes()
        points = np.column_stack([latitude, np.unwrap(longitude, period=360)])
        north, east = place(times, known, points, _longest_gap(known)).T
        return north, east - 360 * np.round(east / 360)


def read_gpx(path: str | Path, zone: str | None) -> GpsTrack:
    """The points of a GPX file. Times that state no zone are in `zone`, or else in UTC as the format says."""
    from aas_ros.io.tables.clocks import to_utc
    from aas_ros.io.tables.times import parse_stamps

    with reading_as(path, "GPX"):
        root = parse_xml(read_bytes(path))
        points = root.findall(".//trkpt") or root.findall(".//wpt") or root.findall(".//rtept")
        latitude, longitude = (np.array([float(point.attrib[key]) for point in points]) for key in ("lat", "lon"))
        wall, offsets = parse_stamps(np.array([point.findtext("time") for point in points], object), None)
    return GpsTrack(to_utc(wall, offsets, zone or "UTC"), latitude, longitude)


def check_clocks(readings: Timestamps, track: GpsTrack, name: str | Path) -> str | None:
    """Refuse a join that an unknown or wrong time zone could spoil. Return a warning for a doubtful one."""
    fixes = track.fixes()[0]
    if not len(fixes):
        raise InputError(f"{name} has no positions with times, so readings cannot be joined to it")
    times = np.sort(readings.seconds[np.isfinite(readings.seconds)])
    times = times[:: 1 + len(times) // 2000]
    centred = np.median(fixes) - np.median(times)
    shifts = np.array(sorted(_SHIFTS, key=lambda shift: abs(shift - centred) + 1800 * bool(shift % 3600)))
    gap = _longest_gap(fixes)
    shares = np.array([np.isfinite(place(times + shift, fixes, fixes[:, None], gap)).mean() for shift in shifts])
    present, likely = shares[shifts == 0][0], shifts[np.argmax(shares > 0.98 * shares.max())]
    spans = f"the readings ({_span(times)}) and the track ({_span(fixes)})"
    if not shares.any():
        days = abs(centred) / 86_400
        apart = f"{days:,.0f} days apart; is it the right track?" if days > 1 else f"{_hours(abs(centred))} apart"
        raise InputError(f"{spans} do not overlap: they are about {apart}")
    advice = _advice(likely, readings, track.clock)
    if not present:
        raise InputError(f"{spans} do not overlap: {advice}")
    if readings.zoned != track.clock.zoned and (
        likely or shares[(shifts != 0) & (shifts % 3600 == 0)].max() >= present
    ):
        whose, option = ("track's", "--track-timezone") if readings.zoned else ("readings'", "--timezone")
        raise InputError(f"{spans} overlap in several time zones; give the zone of the {whose} clock with {option}")
    if shares.max() > 1.25 * present:
        return f"Only {present:.0%} of the readings lie on the track: {advice}."
    return None


def _longest_gap(fixes: np.ndarray) -> float:
    """Seconds. Some units log only each minute."""
    return float(np.clip(2 * np.median(np.diff(fixes)), MAX_GAP, 4 * MAX_GAP)) if len(fixes) > 10 else MAX_GAP


def _advice(shift: float, readings: Timestamps, track: Timestamps) -> str:
    fault = f"the sonde's clock seems to be {_hours(abs(shift))} {'behind' if shift > 0 else 'ahead of'} the track's"
    if track.zoned and not readings.zoned and abs(shift) <= 14 * 3600:
        return f"{fault}; try --timezone {_zone(-shift)}"
    if readings.zoned and not track.zoned and abs(shift) <= 14 * 3600:
        return f"{fault}; try --track-timezone {_zone(shift)}"
    return f"{fault}; check --timezone and --track-timezone, or add {shift:.0f} s with --clock-offset"


def _zone(offset: float) -> str:
    hours, minutes = divmod(round(abs(offset) / 60), 60)
    return f"UTC{'-' if offset < 0 else '+'}{hours}" + (f":{minutes}" if minutes else "")


def _hours(seconds: float) -> str:
    return f"{round(seconds / 3600, 1):g} h" if seconds >= 1800 else f"{seconds:.0f} s"


def _span(times: np.ndarray) -> str:
    first, last = (datetime.fromtimestamp(time, timezone.utc) for time in (times[0], times[-1]))
    return f"{first:%Y-%m-%d %H:%M} to {last:%H:%M}" if first.date() == last.date() else f"{first:%F} to {last:%F}"
