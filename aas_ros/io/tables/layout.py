"""Find the table in delimited text: its separator, its header among title rows, and a row of units."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice, zip_longest
from typing import Any, NamedTuple

SAMPLE_ROWS = 400
SEPARATORS = "\t;|, "  # on a tie the earlier wins, since a comma may be a decimal mark
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "n.a.", "-", "--", "---", "–", "—", "?"})
_NUMBER = r"[-+−(]?(\d+([.,' \u00a0\u202f]\d+)*\.?|[.,]\d+)(e[-+]?\d+)?( ?%|[-)])?"
_MOMENT = r"(\w{3},? )?(\d{1,4}([-/.:]|[- ]?[a-z]{3,9}[- ,])|[a-z]{3,9}\.? \d\d?,? )\d[^;|\t,]*(,\d{1,3})?"
_ANGLE = r"[nsew]? ?-?\d[\d.,°º'\"′″’”: ]*[nsew°'\"′″’”]|[nsew] ?\d+[.,° ][\d., ]+"
_DATUM = re.compile(f"{_NUMBER}|{_MOMENT}|{_ANGLE}", re.IGNORECASE)
_USUAL_NAME = re.compile(r"lat|lon|time|date|^[xy]$", re.IGNORECASE)


class Layout(NamedTuple):
    separator: str
    header: list[str]  # as written; empty where the table has none
    names: list[str]  # with their units, or "column 1"... where there is no header
    above: list[str]  # the lines above the first row of data
    titles: int  # how many of those are above the header
    sample: list[list[str]]  # the first rows of data


def split_lines(lines: Iterable[str], separator: str) -> Any:
    """A `csv` reader of the lines."""
    return csv.reader(map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True)


def find_layout(text: bytes) -> Layout | None:
    """The layout that the first lines of UTF-8 text show, or None if they hold no table."""
    lines = [line.decode() for line in islice(io.BytesIO(text), SAMPLE_ROWS)] or [""]
    separator = max(SEPARATORS, key=lambda each: _data_cells(lines[-40:], each) / (3 if each == " " else 1))
    reader = split_lines(lines, separator)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    found = [{column for column, cell in enumerate(row) if is_datum(cell)} for row in rows]
    if not (body := [index for index, columns in enumerate(found) if len(columns) > 1]):
        return None
    votes = Counter(column for index in body for column in found[index])
    filled = {column for column, count in votes.items() if 2 * count >= max(votes.values())}
    if headings := [index for index in range(body[-1]) if 2 * len(_words(rows[index], filled)) > len(filled)]:
        words = {index: _words(rows[index], range(len(rows[index]))) for index in headings}
        top = max(headings, key=lambda index: (len(list(filter(_USUAL_NAME.search, words[index]))), len(words[index])))
        start = next(index for index in range(top + 1, len(rows)) if found[index] & filled or index == body[-1])
        units = rows[top + 1] if start > top + 1 and not "".join(rows[top + 1]).startswith(("#", "--")) else []
        header = rows[top]
    else:
        top = start = next(index for index in body if 2 * len(found[index] & filled) >= len(filled))
        header, units = [], [""] * max(len(rows[index]) for index in body)
    pairs = islice(zip_longest(header, units, fillvalue=""), len(header or units))
    names = [_name(number, *pair) for number, pair in enumerate(pairs, 1)]
    return Layout(separator, header, names, lines[: (0, *ends)[start]], (0, *ends)[top], list(rows[start:]))


def is_datum(cell: str) -> bool:
    """Whether a cell is a number, a date, a time or an angle."""
    return len(cell) < 60 and _DATUM.fullmatch(cell.strip()) is not None


def _data_cells(lines: list[str], separator: str) -> int:
    return sum(sum(map(is_datum, row)) for line in lines for row in split_lines([line], separator) if len(row) > 1)


def _words(row: list[str], columns: Iterable[int]) -> set[str]:
    cells = (row[column].strip() for column in columns if column < len(row))
    return {cell for cell in cells if cell.casefold() not in MISSING and not is_datum(cell)}


def _name(number: int, heading: str, unit: str) -> str:
    name, unit = heading[:200].strip().lstrip("# ") or f"column {number}", unit[:50].strip().strip("()[]")
    return " ".join((name if unit.casefold() in MISSING else f"{name} ({unit})").split())
