"""Find the table in a sheet of cells: its separator, its header among title rows, and a row of units."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

Row = list[str]

SAMPLE_ROWS = 400
SEPARATORS = "\t;|,"  # on a tie the earlier wins, since a comma may be a decimal mark
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "n.a.", "-", "--", "---", "–", "—", "?"})
_NUMBER = r"[-+−(]?(\d+([.,' \u00a0\u202f]\d+)*\.?|[.,]\d+)(e[-+]?\d+)?( ?%|[-)])?"
_MOMENT = r"(\w{3},? )?(\d{1,4}([-/.:]|[- ]?[a-z]{3,9}[- ,])|[a-z]{3,9}\.? \d\d?,? )\d[^;|\t,]*(,\d{1,3})?"
_ANGLE = r"[nsew]? ?-?\d[\d.,°º'\"′″’”: ]*[nsew°'\"′″’”]|[nsew] ?\d+[.,° ][\d., ]+"
_DATUM = re.compile(f"{_NUMBER}|{_MOMENT}|{_ANGLE}", re.IGNORECASE)
_USUAL_NAME = re.compile(r"lat|lon|time|date|^[xy]$", re.IGNORECASE)


class Layout(NamedTuple):
    header: Row  # as written; empty where the table has none
    names: list[str]  # with their units, or "column 1"... where there is no header
    start: int  # the number of rows above the first row of data
    preamble: str  # the text above the header


def split_lines(lines: Iterable[str], separator: str) -> Any:
    """A `csv` reader of the lines."""
    if separator == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_separator(lines: list[str]) -> str:
    """The separator that cuts the lines into the most numbers, dates and angles."""
    if declared := re.match(r'"?sep=(.)', lines[0], re.IGNORECASE):
        return declared[1]
    scores = {
        separator: sum(
            len(_data_columns(row)) for line in lines[-40:] for row in split_lines([line], separator) if len(row) > 1
        )
        for separator in SEPARATORS + " "
    }
    best = max(SEPARATORS, key=scores.__getitem__)
    return best if scores[best] * 3 >= scores[" "] else " "


def find_layout(rows: list[Row]) -> Layout | None:
    """The layout of the first rows of a sheet, or None if they hold no table."""
    found = [_data_columns(row) for row in rows]
    body = [index for index, columns in enumerate(found) if len(columns) > 1]
    votes = Counter(column for index in body for column in found[index])
    filled = {column for column, count in votes.items() if 2 * count >= max(votes.values())}
    if not filled:
        return None
    headings = [index for index in range(body[-1]) if 2 * len(_words(rows[index], filled)) > len(filled)]
    if not headings:
        start = next(index for index in body if 2 * len(found[index] & filled) >= len(filled))
        width = max(len(rows[index]) for index in body)
        return Layout([], [f"column {number}" for number in range(1, width + 1)], start, _joined(rows[:start]))
    top = max(headings, key=lambda index: _likeness_to_header(rows[index]))
    start = next(index for index in range(top + 1, len(rows)) if found[index] & filled or index == body[-1])
    units = rows[top + 1] if start > top + 1 and not "".join(rows[top + 1]).startswith(("#", "--")) else []
    return Layout(rows[top], _names(rows[top], units), start, _joined(rows[:top]))


def is_datum(cell: str) -> bool:
    return len(cell) < 60 and _DATUM.fullmatch(cell.strip()) is not None


def _data_columns(row: Row) -> set[int]:
    return {column for column, cell in enumerate(row) if is_datum(cell)}


def _words(row: Row, columns: Iterable[int]) -> set[str]:
    cells = (row[column].strip() for column in columns if column < len(row))
    return {cell for cell in cells if cell.casefold() not in MISSING and not is_datum(cell)}


def _likeness_to_header(row: Row) -> tuple[int, int]:
    words = _words(row, range(len(row)))
    return sum(bool(_USUAL_NAME.search(word)) for word in words), len(words)


def _names(header: Row, units: Row) -> list[str]:
    names = []
    for column, cell in enumerate(header):
        name = " ".join(cell.split()).lstrip("# ") or f"column {column + 1}"
        unit = units[column].strip().strip("()[]") if column < len(units) else ""
        names.append(name if unit.casefold() in MISSING else f"{name} ({unit})")
    return names


def _joined(rows: list[Row]) -> str:
    return "\n".join(" ".join(row).strip() for row in rows)
