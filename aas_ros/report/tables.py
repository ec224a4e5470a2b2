"""Results as CSV: the regions, and the raw readings that were accepted and rejected. Each comes in pieces of text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from aas_ros.report.change import Result
from aas_ros.report.findings import Findings

MARK = "\ufeff"  # without it, Excel garbles µ and °
BLOCK = 20_000  # rows formatted at once


def regions_csv(results: Sequence[Result]) -> Iterator[str]:
    """One row for each target and region."""
    yield MARK + _line(results[0].records[0])
    for result in results:
        yield from (_line(record.values()) for record in result.records)


def cleaned_csv(results: Sequence[Result]) -> Iterator[str]:
    """The accepted readings, with a column for each target. Without times, that column is left out."""
    surveys = list(zip(*(result.surveys for result in results), strict=True))  # the findings of each, by target
    tables = [_side_by_side([each.target.readings for each in survey]) for survey in surveys]
    timed = any(np.isfinite(table[:, 0]).any() for table in tables)
    names = [
        f"{each.target.name} ({each.target.unit})" if each.target.unit else each.target.name for each in surveys[0]
    ]
    yield MARK + _line(["time"] * timed + ["latitude", "longitude", *names] + ["survey"] * (len(surveys) > 1))
    for survey, table in zip(surveys, tables, strict=True):
        yield from _rows(survey[0], table, timed, [])


def rejected_csv(results: Sequence[Result]) -> Iterator[str]:
    """The other readings, each with its target and the reason."""
    compared = len(results[0].surveys) > 1
    yield MARK + _line(["time", "latitude", "longitude", "value", "unit", "target", "reason"] + ["survey"] * compared)
    for survey in (survey for result in results for survey in result.surveys):
        for reason, table in sorted(survey.target.rejected_readings.items()):
            yield from _rows(survey, table, True, [survey.target.unit, survey.target.name, reason])


def _rows(survey: Findings, table: np.ndarray, timed: bool, texts: list[str]) -> Iterator[str]:
    """From rows of time, x, y and values. Each ends with the `texts`, and what is unknown is left empty."""
    texts = texts + [survey.label] * bool(survey.label)
    ending = "," + _line(texts) if texts else "\n"
    layout = "%s," * timed + "%.8f,%.8f" + ",%r" * (table.shape[1] - 3) + "\n"
    for first in range(0, len(table), BLOCK):
        times, x, y, *values = table[first : first + BLOCK].T
        degrees = np.where(np.isfinite(x + y), survey.outcome.frame.to_degrees(x, y), np.nan)
        columns = [_stamps(survey, times)] * timed + [*degrees, *values]
        text = "".join([layout % row for row in zip(*(column.tolist() for column in columns), strict=True)])
        yield text.replace("nan", "").replace("NaT", "").replace("\n", ending)


def _stamps(survey: Findings, times: np.ndarray) -> np.ndarray:
    """ISO 8601 where the clock gives dates, and seconds otherwise."""
    if not survey.dates:
        return times.round(3)
    known = np.abs(times) < 1e12
    moments = np.where(known, times * 1000, 0).round().astype("datetime64[ms]")
    moments[~known] = np.datetime64("NaT")
    return np.datetime_as_string(moments, timezone="UTC" if survey.source.zone else "naive")


def _side_by_side(tables: list[np.ndarray]) -> np.ndarray:
    """Join k tables of (n, 4) readings into (m, 3 + k), in time order. Those of one time and place share a row."""
    if len(tables) == 1:
        return tables[0][np.argsort(tables[0][:, 0], kind="stable")]
    every, owner = np.vstack(tables), np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    keys = np.nan_to_num(every[:, :3])
    order, position = np.lexsort(keys.T[::-1]), np.arange(len(every))
    new_key = np.diff(keys[order], axis=0, prepend=np.inf).any(axis=1)
    new_owner = new_key | (np.diff(owner[order], prepend=-1) != 0)
    key_start, owner_start = (np.maximum.accumulate(position * new) for new in (new_key, new_owner))
    slots = np.empty_like(order)
    slots[order] = key_start + position - owner_start  # a target's second reading of a key gets a second row
    _, first, rows = np.unique(slots, return_index=True, return_inverse=True)
    joined = np.full((len(first), 3 + len(tables)), np.nan)
    joined[rows, :3], joined[rows, 3 + owner] = every[:, :3], every[:, 3]
    return joined[np.lexsort((first, joined[:, 0]))]


def _line(cells: Iterable[Any]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(map(_inert, cells))
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
