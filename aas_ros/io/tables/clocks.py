"""Which of a table's columns are its clock, and the time of each row in UTC."""

import logging
import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from aas_ros.core.errors import InputError
from aas_ros.io.tables import times
from aas_ros.io.tables.table import Table
from aas_ros.io.tables.times import DAY, HOUR, NO_HOURS, OFFSET, STAMP, parse_counts, parse_days, parse_stamps
from aas_ros.io.tracks import Timestamps

ClockColumns = tuple[int | None, int | None, int | None]  # the time, a separate date, a separate fraction of a second

_NO_DURATION = r"(?!.*(fract|zone|respon|settl|averag|warm|expos|resid|remain|interval|delay|calib|time to\b))"
_CLOCK = (
    _NO_DURATION + r"(gps |utc |local )?(date ?(and )?time|time ?stamp|stamp|unix ?(time)?|epoch)(?![a-rt-z]).*",
    _NO_DURATION + r"(gps |utc |local )?(time|hhmmss|heure|zeit|uhrzeit|hora)( .*)?",
)
_DATE = r"(gps |utc |local |sample )?(date|datum|fecha|y+mmdd)( .*)?"
_ZONE = rf"(?i:(?:\A[^\n]*?|time ?(?:shown in|zone|offset)\W*)(?<![a-z])((?=utc|gmt)(?:{OFFSET}|...))(?![a-z]))"


def clock_columns(table: Table, time: str | None, date: str | None) -> ClockColumns:
    """The columns that the user names, or else the best that the table has. A `time` of "none" gives none."""
    if (time or "").casefold() == "none":
        return None, None, None
    clock = table.column(time) if time else _best_clock(table)
    dates = [table.column(date)] if date else [index for index in table.find(_DATE) if index != clock]
    day = max(dates, key=lambda index: bool(_order_in(table.names[index])), default=None)
    if clock is None or clock == day:
        return day, None, None
    stamps = ((cell, STAMP.fullmatch(cell[:60])) for cell in table.sample(clock))
    has_date = any((match and match[1]) or re.match(r"\d{10}", cell) for cell, match in stamps)
    return clock, None if has_date else day, next(iter(table.find("time fract.*")), None)


def read_clock(table: Table, columns: ClockColumns, order: str | None, zone: str | None) -> Timestamps:
    """The time of each row. `order` and `zone` apply where the file states none."""
    clock, dates, fraction = columns
    assert clock is not None
    name = table.names[clock]
    if any(re.search(r"\d[:/h]\w|\d-\w+-|\.\d+\.|\d,? [a-zA-Z\d]{3}", cell) for cell in table.sample(clock)):
        seconds, offsets = table.parse(clock, lambda cells: parse_stamps(cells, order or _order_in(name)))
    else:
        seconds, offsets = table.parse(clock, lambda _: parse_counts(table.numbers(clock), name, dates is not None))
    if dates is not None and not (seconds > 1e8).any():
        seconds = (
            seconds
            - np.floor(seconds / DAY) * DAY
            + table.parse(dates, lambda days: parse_days(days, order or _order_in(table.names[dates])))
        )
    elif not (seconds > DAY).any():  # times of day, perhaps past midnight
        seconds[np.isfinite(seconds)] = np.unwrap(seconds[np.isfinite(seconds)], period=DAY)
    seconds += 0 if fraction is None else np.nan_to_num(table.numbers(fraction)) % 1
    stated = re.search(_ZONE, f"{name}\n{table.preamble}")  # in the heading, or on a line such as "Time zone: UTC-4"
    return to_utc(seconds, offsets, stated[1] if stated else zone)


def parse_zone(text: str) -> tzinfo:
    """A zone from its name (America/New_York) or its offset (UTC-4, +05:30)."""
    if np.isfinite(offset := times.offset_seconds(text.strip())):
        return timezone(timedelta(seconds=offset))
    for name in available_timezones():
        if "/" in name and name.casefold() == text.strip().casefold():  # not EST, which people also say in summer
            return ZoneInfo(name)
    raise InputError(f"{text!r} is not a time zone; give a name such as America/New_York or an offset such as UTC-4")


def to_utc(wall: np.ndarray, offsets: np.ndarray, zone: str | None) -> Timestamps:
    """Times from (n,) wall-clock seconds in the file's order. `zone` applies where their `offsets` are NaN."""
    possible = np.abs(wall) < 9e9
    stray = (
        np.abs(wall - np.median(wall[possible])) > 5 * 365 * DAY if possible.any() else possible
    )  # a GPS with no fix
    seconds = np.where(possible & ~(stray & (stray.sum() < 0.1 * possible.sum())), wall, np.nan)
    rows = np.flatnonzero(np.isnan(offsets) & np.isfinite(seconds))
    wall = seconds[rows := rows[::-1] if np.sign(np.diff(seconds[rows])).sum() < 0 else rows]  # oldest first
    if zone:
        seconds[rows] -= _offsets(wall, zone)
    else:  # a clock that steps back by an hour, on the hour and in the small hours, has left summer time
        put_back = (np.abs(np.diff(wall) + HOUR - 30) <= 30) & (wall[1:] % HOUR < 60) & (wall[1:] % DAY < 4 * HOUR)
        seconds[rows[1:]] += HOUR * np.cumsum(put_back & (wall[1:] > DAY))
    return Timestamps(seconds - np.nan_to_num(offsets), bool(zone) or not len(rows))


def _offsets(wall: np.ndarray, zone: str) -> np.ndarray:
    """The offset from UTC at each time. In the hour that autumn repeats, the order of the rows tells which it is."""
    if isinstance(known := parse_zone(zone), timezone):
        return np.full(len(wall), known.utcoffset(None).total_seconds())
    shown = pd.to_datetime(wall.astype(np.int64), unit="s")
    passes = [shown.tz_localize(str(known), np.full(len(wall), dst), pd.Timedelta(hours=1)) for dst in (True, False)]
    winter, summer = np.sort([(shown - each.tz_convert(None)).total_seconds() for each in passes], axis=0)
    twice = np.flatnonzero(summer > winter)
    if ((steps := np.diff(wall[twice], prepend=wall[twice[:1]])) < -60).any():
        summer[twice[steps.argmin() :]] = winter[twice[0]]
    elif len(twice) and twice[0] == 0 and twice[-1] < len(wall) - 1:  # the file starts in the second pass
        return winter
    elif len(twice) and (twice[0] == 0 or twice[-1] < len(wall) - 1):
        logging.getLogger(__name__).warning(
            f"Times that {zone} had twice are taken as summer time; an offset settles it."
        )
    return summer


def _best_clock(table: Table) -> int | None:
    """Of the columns that run like a clock, prefer whole times to hh:mm, that to a count, and fine to coarse."""
    ranks = {}
    for column in table.find(*_CLOCK, _NO_DURATION + r".*(time|millis).*", "utc|gmt"):
        cells = [cell for cell in table.sample(column) if re.search(r"\d", cell)]
        counts = np.array([float(cell.replace(",", ".")) for cell in cells if re.fullmatch(r"\d+([.,]\d*)?", cell)])
        colons = 2 if (counts > 1e9).any() else max((min(cell.count(":"), 2) for cell in cells), default=0)
        steps = np.sign(np.diff(counts))
        runs = len(set(cells)) > 1 and (colons or abs(steps.sum()) >= 0.8 * np.abs(steps).sum())
        if runs and not any(map(NO_HOURS.fullmatch, cells)):
            ranks[column] = colons, len(set(cells))
    finest = max(ranks.values(), default=(0, 0))
    fine = (column for column, rank in ranks.items() if rank[0] == finest[0] and 12 * rank[1] > finest[1])
    return next(fine, next(iter(table.find(*_CLOCK)), None))


def _order_in(name: str) -> str | None:
    """The order that a heading such as "Date (MM/DD/YYYY)" states."""
    match = re.search(r"\b([dmy])\1{0,3}[-/. ]?(?!\1)([dm])\2?[-/. ]?(?!\1|\2)([dy])\3{0,3}\b", name.lower())
    return "".join(match.groups()) if match and "".join(match.groups()) in ("dmy", "mdy", "ymd") else None
