"""Dates and times as loggers and spreadsheets write them, in seconds since 1970."""

import re
from collections import Counter
from datetime import date, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from dateutil import parser

from aas_ros.core.errors import InputError
from aas_ros.io.tables.numbers import BadCell
from aas_ros.io.tables.table import Table, plain, split_unit

DAY = 86_400
DATE_ORDERS = ("dmy", "mdy", "ymd")
_EPOCH = datetime(1970, 1, 1)
_EXCEL_EPOCH_DAYS = 25_569
_OFFSET = r"(?:UTC|GMT)? ?([-+−])(\d\d?)(?::?(\d\d))?"
_STAMP = re.compile(
    r"(?:(.*?),?[T _]+)??(\d\d?)[:.h](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))? ?(?:([AP])\.? ?M\.?)? ?"
    r"(Z|(?:UTC|GMT)? ?[-+−]\d\d?(?::?\d\d)?|[A-Z]{3,4})?",
    re.IGNORECASE,
)
_SECONDS_IN = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "minutes": 60, "h": 3600, "hours": 3600}


class Timestamps(NamedTuple):
    seconds: np.ndarray  # NaN where a row has no time
    zoned: bool  # False: a wall clock in an unknown zone, counted as if it showed UTC


def time_columns(table: Table, time: str | None, day: str | None) -> tuple[int | None, int | None, int | None]:
    """The columns of the time, of a separate date and of a separate fraction of a second."""
    clock = table.column(time) if time else None
    if clock is None:
        clock = table.find(
            r"(gps |utc |local )?(date ?(and )?time|time ?stamp|stamp|unix ?(time)?|epoch)(?! ?fract)(?![a-rt-z]).*",
            r"(gps |utc |local )?(time|hhmmss|heure|zeit|uhrzeit|hora)(?! fract| zone)( .*)?",
            r"(?!.*(fract|zone)).*time.*",
            r"utc|gmt",
        )
    dates = table.column(day) if day else table.find(r"(gps |utc |local |sample )?(date|datum|fecha|y+mmdd)( .*)?")
    if clock is None or clock == dates:
        return dates, None, None
    has_date = any((match := _STAMP.fullmatch(cell)) and match[1] for cell in table.sample(clock))
    return clock, None if has_date else dates, table.find("time fract.*")


def read_clock(
    table: Table, columns: tuple[int, int | None, int | None], order: str | None, zone: str | None
) -> Timestamps:
    """The time of each row. `zone` applies where the file states none."""
    clock, dates, fraction = columns
    if sum(bool(re.search(r"\d[:/-]\w|\.\d+\.|\d [a-zA-Z]{3}", cell)) for cell in table.sample(clock)):
        seconds, offsets = table.parse(clock, lambda cells: _stamps(cells, order or _order_in(table.names[clock])))
    else:
        seconds, offsets = _counts(table.numbers(clock), table.names[clock], beside_date=dates is not None)
    if dates is not None and not (seconds > 1e8).any():
        seconds = seconds % DAY + table.parse(dates, lambda cells: _days(cells, order or _order_in(table.names[dates])))
    elif not (seconds > DAY).any():  # times of day, perhaps past midnight
        known = np.isfinite(seconds)
        seconds[known] = np.unwrap(seconds[known], period=DAY)
    if fraction is not None:
        seconds = seconds + np.nan_to_num(table.numbers(fraction)) % 1
    seconds[_unset(seconds)] = np.nan
    unzoned = np.isnan(offsets) & np.isfinite(seconds)
    stated = _stated_zone(table, clock) or (parse_zone(zone) if zone else None)
    if stated and unzoned.any():
        offsets[unzoned] = _offsets(seconds[unzoned], stated)
    return Timestamps(seconds - np.nan_to_num(offsets), bool(stated) or not unzoned.any())


def parse_zone(text: str) -> tzinfo:
    """A zone from its name (America/New_York) or its offset (UTC-4, +05:30)."""
    text = text.strip()
    if text.upper() in ("UTC", "GMT", "Z", "0"):
        return timezone.utc
    if (match := re.fullmatch(_OFFSET, text, re.IGNORECASE)) and int(match[2]) <= 14:
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset)
    for name in available_timezones():
        if "/" in name and name.casefold() == text.casefold():  # not EST, which people also say in summer
            return ZoneInfo(name)
    raise InputError(f"{text!r} is not a time zone; give a name such as America/New_York or an offset such as UTC-4")


def iso_clock(stamps: list[str]) -> Timestamps:
    """ISO 8601 times, in UTC unless they state a zone."""
    seconds, offsets = _stamps(stamps, "ymd")
    return Timestamps(seconds - np.nan_to_num(offsets), zoned=True)


def _stamps(cells: list[str], order: str | None) -> np.ndarray:
    """Two rows: wall-clock seconds, and the offset from UTC where a cell states one."""
    clock = np.full((2, len(cells)), np.nan)
    days, zones = [], {"": np.nan}
    first_cell: dict[str, str] = {}
    for row, cell in enumerate(cells):
        match = _STAMP.fullmatch(cell.strip())
        day, hours, minutes, seconds, half, zone = match.groups("") if match else (cell.strip(), "0", "0", "", "", "")
        hour = int(hours) % 12 + 12 * (half in "Pp") if half else int(hours)
        if hour > 24 or (not match and re.fullmatch(r"\d\d:\d\d[.,]\d", day)):  # a spreadsheet's mm:ss.0
            raise BadCell(cell, "has lost its hours; format the column as hh:mm:ss and save it again")
        if zone not in zones:
            known = re.fullmatch(f"Z|UTC|GMT|{_OFFSET}", zone, re.IGNORECASE)
            zones[zone] = _offsets(np.zeros(1), parse_zone(zone))[0] if known else np.nan
        if match or day:
            clock[0, row] = 3600 * hour + 60 * int(minutes) + float(seconds.replace(",", ".") or 0)
            clock[1, row] = zones[zone]
        days.append(day)
        first_cell.setdefault(day, cell)
    if sum(count for day, count in Counter(days).items() if re.search(r"\d", day)) * 2 < np.isfinite(clock[0]).sum():
        clock[0, [bool(day) for day in days]] = np.nan  # times of day, with the odd remark among them
        return clock
    try:
        clock[0] += _days(days, order)
    except BadCell as error:
        raise BadCell(first_cell[error.text], error.problem) from error
    return clock


def _days(cells: list[str], order: str | None) -> np.ndarray:
    """The midnight that starts each date. Without an order, the one that makes every cell a date."""
    distinct = [cell for cell in dict.fromkeys(cells) if re.search(r"\d", cell)]
    readings = [{cell: _midnight(cell, each) for cell in distinct} for each in ([order] if order else ["dmy", "mdy"])]
    counts = [np.isfinite(list(reading.values())).sum() for reading in readings]
    best = readings[int(np.argmax(counts))]
    if distinct and not max(counts):
        raise BadCell(distinct[0], "is not a date" + (f" in {order} order" if order else ""))
    if len(counts) > 1 and counts[0] == counts[1]:
        for cell in distinct:
            if abs(readings[0][cell] - readings[1][cell]) > 0 and "." not in cell.split()[0]:  # 6.10.2020: day first
                raise BadCell(cell, "could have the day or the month first; add --date-order dmy or --date-order mdy")
    return np.array([best.get(cell, np.nan) for cell in cells])


def _midnight(cell: str, order: str) -> float:
    text = re.sub(r"[T ]+\d\d?:\d\d.*|(?<=^\d{5})\.0*$|(?<=^\d{6})\.0*$|(?<=^\d{8})\.0*$", "", cell.strip())
    if re.fullmatch(r"\d{5}", text):
        return (int(text) - _EXCEL_EPOCH_DAYS) * DAY
    if re.fullmatch(r"\d{6}|\d{8}", text):
        text = f"{text[:-4]}-{text[-4:-2]}-{text[-2:]}"
    try:
        if parts := re.fullmatch(r"(\d{1,4})[-/. ]+(\d\d?)[-/. ]+(\d{1,4})\.?", text):
            fields = dict(zip("ymd" if len(parts[1]) == 4 else order, map(int, parts.groups()), strict=True))
            day = date(fields["y"] + 2000 * (fields["y"] < 100), fields["m"], fields["d"])
        elif re.search("[a-zA-Z]{3}", text):
            day = parser.parse(text, dayfirst=True, default=_EPOCH).date()
        else:
            return np.nan
    except (ValueError, OverflowError):
        return np.nan
    return (day - _EPOCH.date()).days * DAY


def _counts(numbers: np.ndarray, name: str, beside_date: bool) -> tuple[np.ndarray, np.ndarray]:
    """Wall-clock seconds and offsets from a column of numbers, whose size tells what they count."""
    known = numbers[np.isfinite(numbers)]
    size = np.median(known) if len(known) else 0
    unzoned = np.full(len(numbers), np.nan)
    for per_second in (1, 1e3, 1e6, 1e9):
        if 3e8 < size / per_second < 4e9:  # Unix time; a zero is a clock that was not set
            return np.where(numbers > 0, numbers / per_second, np.nan), np.zeros(len(numbers))
    of_day = numbers // 10_000 % 100 * 3600 + numbers // 100 % 100 * 60 + numbers % 100
    if 19e12 < size < 21e12:  # YYYYMMDDhhmmss
        return of_day + _days([f"{day:.0f}" for day in (numbers // 1e6).tolist()], "ymd"), unzoned
    like_a_clock = 2400 < size < 240_000 and (known % 100 < 60).all() and (known % 10_000 < 6000).all()
    if "hhmmss" in plain(name).replace(" ", "") or (like_a_clock and beside_date):
        return of_day, unzoned
    unit = plain(split_unit(name)[1] or name).split()[-1:]
    if unit and unit[0] in _SECONDS_IN:
        return numbers * _SECONDS_IN[unit[0]], unzoned
    steps = np.abs(np.diff(known))
    if 30_000 < size < 70_000 and ("date" in plain(name) or (steps.any() and np.median(steps[steps > 0]) < 0.045)):
        return np.round((numbers - _EXCEL_EPOCH_DAYS) * DAY, 3), unzoned  # a spreadsheet's days since 1900
    return (np.round(numbers * DAY, 3) if beside_date and (known < 1).all() else numbers.copy()), unzoned


def _unset(seconds: np.ndarray) -> np.ndarray:
    """Impossible times, and the few that a GPS dates years back before it has a fix."""
    possible = np.abs(seconds) < 1e10
    stray = np.abs(seconds - np.median(seconds[possible])) > 5 * 365 * DAY if possible.any() else possible
    return ~possible | (stray & (stray.mean() < 0.1))


def _order_in(name: str) -> str | None:
    """The order that a heading such as "Date (MM/DD/YYYY)" states."""
    match = re.search(r"\b([dmy])\1{0,3}[-/. ]?(?!\1)([dm])\2?[-/. ]?(?!\1|\2)([dy])\3{0,3}\b", name.lower())
    return "".join(match.groups()) if match and "".join(match.groups()) in DATE_ORDERS else None


def _stated_zone(table: Table, column: int) -> tzinfo | None:
    zone = r"(?<![a-z])(?:utc|gmt)(?: ?[-+−]\d\d?(?::?\d\d)?)?(?![a-z])"
    heading = re.search(f"({zone})", table.names[column], re.IGNORECASE)
    match = heading or re.search(rf"time ?(?:shown in|zone)\W*({zone})", table.preamble, re.IGNORECASE)
    return parse_zone(match[1]) if match else None


def _offsets(wall: np.ndarray, zone: tzinfo) -> np.ndarray:
    quarters, which = np.unique(wall // 900, return_inverse=True)  # offsets change only on a quarter hour
    offsets = [zone.utcoffset(_EPOCH + timedelta(seconds=900 * quarter)) for quarter in quarters]
    return np.array([offset.total_seconds() if offset else 0.0 for offset in offsets])[which]
