"""Dates and times as loggers and spreadsheets write them, in seconds since 1970 on the writer's own clock."""

import logging
import re
import sys
from functools import lru_cache

import numpy as np
import pandas as pd

from aas_ros.io.tables.numbers import BadCell
from aas_ros.io.tables.table import plain, split_unit

HOUR, DAY = 3600, 86_400
OFFSET = r"(?:UTC|GMT)? ?[-+−]\d\d?(?::?\d\d)?"
_TIME = r"(\d\d?)[:.h](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))? ?(?:([AP])\.? ?M\.?)? ?"
STAMP = re.compile(rf"(?:(.*?),?[T _]+)??{_TIME}(Z|{OFFSET}|[A-Z]{{3,4}})?", re.IGNORECASE)
NO_HOURS = re.compile(r"\d\d:\d\d[.,]\d|(2[5-9]|[3-5]\d):\d\d")  # a spreadsheet's mm:ss.0
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:?\d\d)?")
_SPREADSHEET_EPOCH = 25_569  # its number for 1 January 1970
_UNITS = {"s|secs?|seconds": 1, "ms|msec|milli.*": 1e-3, "us|usec|micro.*": 1e-6, "ns|nsec|nano.*": 1e-9}
_UNITS |= {"mins?|minutes": 60, "h|hrs?|hours": HOUR}


@lru_cache(256)
def offset_seconds(text: str) -> float:
    """The offset from UTC that Z, UTC, UTC-4 or +05:30 states. NaN for other text."""
    if match := re.fullmatch(r"(?:UTC|GMT)? ?([-+−])(0?\d|1[0-4])(?::?([0-5]\d))?", text, re.IGNORECASE):
        return (1 if match[1] == "+" else -1) * (HOUR * int(match[2]) + 60 * int(match[3] or 0))
    return 0 if text.upper() in ("UTC", "GMT", "Z", "0") else np.nan


def parse_stamps(cells: np.ndarray, order: str | None) -> np.ndarray:
    """(2, n): wall-clock seconds, and the offset from UTC where a cell states one. NaN where there is none."""
    clock, days = np.full((2, len(cells)), np.nan), np.full(len(cells), None)
    if iso := _ISO.fullmatch(str(cells[0]) if len(cells) else ""):  # pandas reads these ten times as fast
        clock[0] = _seconds(cells, f"%Y-%m-%d{iso[1]}%H:%M:%S{'.%f' if iso[2] else ''}{'%z' if iso[3] else ''}")
        clock[1] = 0 if iso[3] else np.nan
    rows = np.flatnonzero(np.isnan(clock[0]) & pd.notna(cells))
    for row, cell in ((row, str(cells[row]).strip()[:60]) for row in rows):
        if NO_HOURS.fullmatch(cell):
            raise BadCell(cell, "has lost its hours; format the column as hh:mm:ss and save it again")
        match = STAMP.fullmatch(cell)
        day, hours, minutes, seconds, half, zone = match.groups("") if match else (cell, "0", "0", "", "", "")
        days[row] = sys.intern(day)  # one copy of each date
        hour = int(hours) % 12 + 12 * (half in "Pp") if half else int(hours)
        clock[:, row] = HOUR * hour + 60 * int(minutes) + float(seconds.replace(",", ".") or 0), offset_seconds(zone)
    of_day = days == ""
    clock[0, rows] += np.where(of_day[rows] & (2 * of_day.sum() > len(rows)), 0, parse_days(days[rows], order))
    return clock


def parse_days(cells: np.ndarray, order: str | None) -> np.ndarray:
    """(n,) the midnight that starts each date. Without an `order`, the one that makes the most cells dates."""
    codes, distinct = pd.factorize(cells)
    texts = [re.sub(r"[T ]+\d\d?:\d\d.*|(?<=\d{5})\.0*$", "", str(cell).strip()[:60]) for cell in distinct]
    readings = np.array([_midnights(texts, each) for each in (order or "dmy", order or "mdy")])
    counts = np.isfinite(readings).sum(axis=1)
    for text, (one, other) in zip(texts, readings.T, strict=True):
        if order and not counts.any() and re.match(r"\d+\W\w+\W\d|\d{6}", text):
            raise BadCell(text, f"is not a date in {order} order")
        if counts[0] == counts[1] and abs(one - other) > 0 and "." not in text:  # 6.10.2020 has the day first
            raise BadCell(text, "could have the day or the month first; add --date-order dmy or --date-order mdy")
    return np.append(readings[counts.argmax()], np.nan)[codes]


@np.errstate(invalid="ignore")
def parse_counts(numbers: np.ndarray, name: str, beside_date: bool) -> np.ndarray:
    """Like `parse_stamps`, for a column of numbers. Its heading, or else their size, tells what they count."""
    known = numbers[np.isfinite(numbers)]
    size, step = (np.median(each[each > 0]) if (each > 0).any() else 0 for each in (known, np.abs(np.diff(known))))
    words = plain(split_unit(name)[1] or name)
    unit = next((seconds for key, seconds in _UNITS.items() if re.search(rf"(\b|time|stamp)({key})$", words)), None)
    of_day = numbers // 10_000 % 100 * HOUR + numbers // 100 % 100 * 60 + numbers % 100
    like_a_clock = 2400 < size < 240_000 and (known % 100 < 60).all() and (known % 10_000 < 6000).all()
    for tick in [unit] if unit else [1, 1e-3, 1e-6, 1e-9]:
        if 3e8 < size * tick < 4e9 and (step * tick < 2e4 or len(known) < 50):  # Unix time; zero is a clock not set
            return np.array([np.where(numbers > 0, numbers * tick, np.nan), np.zeros(len(numbers))])
    if "hhmmss" in plain(name).replace(" ", "") or (like_a_clock and beside_date and not unit) or 19e12 < size < 21e12:
        seconds = of_day + (parse_days(numbers // 1e6, "ymd") if size > 1e6 else 0)
    elif not unit and 30_000 < size < 70_000 and ("date" in plain(name) or 0 < step < 0.045):
        seconds = np.round((numbers - _SPREADSHEET_EPOCH) * DAY, 3)
    elif not unit and len(known) >= 50 and step > 15 and step * len(known) > DAY:  # too long a trip to be in seconds
        seconds = numbers * (tick := 1e-3 if step <= 15e3 else 1e-6 if step <= 15e6 else 1e-9)
        logging.getLogger(__name__).warning(f"{name!r} is taken to count {tick:g} s; a unit in its heading settles it.")
    else:
        seconds = np.round(numbers * (unit or (DAY if beside_date and (known < 1).all() else 1)), 6)
    return np.array([seconds, np.full(len(numbers), np.nan)])


def _midnights(texts: list[str], order: str) -> np.ndarray:
    """Seconds from dates in `order`, with the year first, with the month by name, or as a spreadsheet's number."""
    days = np.array(
        [(int(text) - _SPREADSHEET_EPOCH) * DAY if re.fullmatch(r"\d{5}", text) else np.nan for text in texts]
    )
    texts = [re.sub(r"^(\d\d|\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text) for text in texts]
    texts = [re.sub(r"^(?=[7-9]\d\D)", "19", text) for text in texts]  # 98 can only be a year
    words = [re.findall(r"\d+|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec", text.lower()) for text in texts]
    for form in (order.replace("y", "Y"), order, "Ymd", "dbY", "dby", "bdY", "bdy", "Ybd"):
        days = np.where(np.isnan(days), _seconds(np.array(list(map("_".join, words))), "%" + "_%".join(form)), days)
    return days


def _seconds(cells: np.ndarray, form: str) -> np.ndarray:
    moments = pd.to_datetime(cells.astype(object), format=form, errors="coerce", cache=False, utc=True)
    return (moments.tz_convert(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
