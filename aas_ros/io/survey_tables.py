"""Surveys and GPS tracks from tables: which column is what, and which rows count."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from aas_ros.core.errors import InputError
from aas_ros.io.immersion import in_air
from aas_ros.io.surveys import ReadOptions, Survey, place_on_track, read_track
from aas_ros.io.tables.clocks import ClockColumns, clock_columns, read_clock
from aas_ros.io.tables.layout import MISSING
from aas_ros.io.tables.positions import position_columns, read_positions
from aas_ros.io.tables.table import Table, plain, read_table, split_unit
from aas_ros.io.tracks import GpsTrack, Timestamps

_CONDUCTIVITY = r"(actual |specific |spec |electrical |sp ?|nlf )?(cond|conductivity|conductance|ec|sc)( .*)?"
_DEPTH = (
    r"(sonde|sensor|probe|sample|dfs) depth( .*)?",
    r"(depth|dep|profondeur|tiefe|profundidad)(?!.*(bottom|bed|sonar|total|water|max|secchi))( .*)?",
    r"vertical position( .*)?",
)
_METRES_IN = {r"\b(ft|feet)\b": 0.3048, r"\bcm\b": 0.01, r"\bmm\b": 0.001}


def surveys_in(table: Table, values: Sequence[str | int], options: ReadOptions) -> list[Survey]:
    """One survey for each of the columns `values`, which are names or indices. All have the same rows."""
    place = () if options.track else position_columns(table, options.latitude, options.longitude, options.crs)
    columns, times = [table.column(value) for value in values], clock_columns(table, options.time, options.date)
    immersion = _optional_column(table, options.immersion, _CONDUCTIVITY)
    depth = _optional_column(table, options.depth, *_DEPTH)
    if depth in columns and not options.depth:  # soundings
        depth = None
    table.load([*columns, immersion, depth, *times, *place])

    clock = _clock(table, times, options.date_order, options.timezone)
    readings = [table.numbers(column) for column in columns]
    nowhere = np.full(len(readings[0]), np.nan)
    latitude, longitude = read_positions(table, place, options.crs) if place else (nowhere, nowhere)
    content = [clock.seconds if clock else nowhere, latitude, longitude, *readings]
    filled = np.any([np.isfinite(each) for each in content], axis=0)
    repeated = _repeated(content) & filled
    keep = slice(None) if filled.all() and not repeated.any() else filled & ~repeated  # a slice makes no copies
    if clock:
        clock = Timestamps(_spread(clock.seconds[keep]) + options.clock_offset, clock.zoned)
    levels, heading = _measured(table, immersion, options.immersion, nowhere)[keep], table.names[immersion or 0]
    dry = levels <= options.immersion_above if options.immersion else in_air(levels, heading)
    common = Survey(table.path, "", "", nowhere[keep], clock, latitude[keep], longitude[keep], ~dry)
    if depth is not None:
        metres = next((each for unit, each in _METRES_IN.items() if re.search(unit, plain(table.names[depth]))), 1)
        common.depth = metres * _measured(table, depth, options.depth, nowhere)[keep]
    if repeated.any():
        common.notes.append(
            f"Rows that repeat earlier ones, as when downloads overlap, count once: {repeated.sum():,}."
        )
    taken = _statement(table, {"time": times, "position": place, "depth": [depth], "immersion": [immersion]})
    if options.track:
        track = read_track(options.track, options)
        place_on_track(common, track, options.track)
        taken += f"; position from {options.track.name}{track.columns}"

    surveys = []
    for column, numbers in zip(columns, readings, strict=True):
        name, unit = split_unit(table.names[column])
        notes = _text_among(table, column, numbers) + common.notes
        statement = f"Columns of {table.path.name}: readings {table.names[column]!r}; {taken}."
        surveys.append(replace(common, name=name, unit=unit, value=numbers[keep], notes=notes, columns=statement))
    return surveys


def read_track_table(path: Path, zone: str | None, options: ReadOptions) -> GpsTrack:
    """The GPS track in a table. `zone` applies to times that state none."""
    table = read_table(path)
    if not table.has_header and not (options.track_time and options.latitude and options.longitude):
        raise InputError(
            f"{path} has no header, so number its columns, as in --track-time 1 --latitude 2 --longitude 3"
        )
    place = position_columns(table, options.latitude, options.longitude, options.crs, is_track=True)
    times = clock_columns(table, options.track_time, None)
    table.load([*place, *times])
    clock = _clock(table, times, options.date_order, zone)
    if clock is None:
        raise InputError(f"{path} has no times to join the readings on; name the column with --track-time")
    taken = f" ({_statement(table, {'time': times, 'position': place})})"
    return GpsTrack(Timestamps(_spread(clock.seconds), clock.zoned), *read_positions(table, place, options.crs), taken)


def _statement(table: Table, roles: dict[str, Sequence[int | None]]) -> str:
    names = {role: [repr(table.names[i]) for i in dict.fromkeys(roles[role]) if i is not None] for role in roles}
    return "; ".join(f"{role} {' + '.join(names[role]) or 'none'}" for role in roles if names[role] or role == "time")


def _optional_column(table: Table, wanted: str | None, *patterns: str) -> int | None:
    if wanted is None:
        return next(iter(table.find(*patterns)), None)
    return None if wanted.casefold() == "none" else table.column(wanted)


def _measured(table: Table, column: int | None, wanted: str | None, nowhere: np.ndarray) -> np.ndarray:
    """The numbers of an optional column. If nobody asked for it, its flaws do not stop the analysis."""
    try:
        return nowhere if column is None else table.numbers(column)
    except InputError:
        if wanted:
            raise
        return nowhere


def _text_among(table: Table, column: int, numbers: np.ndarray) -> list[str]:
    """A note on the cells of readings that hold text. A column without any number is refused."""
    name = table.names[column]
    if np.isnan(numbers).all():
        raise InputError(f"{table.path}: the column {name!r} holds no numbers")
    odd = [
        text for cell in table.parse(column)[np.isnan(numbers)] if (text := str(cell).strip()).lower() not in MISSING
    ]
    return [f"Cells of {name!r} that hold text, such as {odd[0][:40]!r}, were left out: {len(odd):,}."] if odd else []


def _clock(table: Table, columns: ClockColumns, order: str | None, zone: str | None) -> Timestamps | None:
    if columns[0] is None:
        return None
    clock = read_clock(table, columns, order, zone)
    table.unload(columns)  # as text, times take ten times the memory of numbers
    known = clock.seconds[np.isfinite(clock.seconds)]
    if not len(known) and any(table.sample(columns[0])):
        raise InputError(f"{table.path}: the column {table.names[columns[0]]!r} holds no times that can be read")
    return clock if (np.diff(known) % 86_400).any() else None  # else one stamp, or only dates


def _repeated(content: list[np.ndarray]) -> np.ndarray:
    """Which rows are copies of earlier ones, given (n,) times, latitudes, longitudes and each kind of reading.

    Under a coarse clock or none, a boat at rest gives equal rows too. These are copies only in a separate run of rows.
    """
    times = content[0][np.isfinite(content[0])]
    if len(times) and (np.diff(times) > 0).all():
        return np.zeros(len(content[0]), bool)
    rows = np.column_stack(content)
    keys = pd.util.hash_pandas_object(pd.DataFrame(rows), index=False)
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    if len(np.unique(times)) > 0.9 * len(first) and np.median(np.diff(np.unique(times))) < 60:
        return first[which] != np.arange(len(rows))
    marks = np.nan_to_num(rows[:, :1] if len(times) else rows[:, 1:3])
    runs = np.append(0, np.cumsum(np.diff(marks, axis=0).any(axis=1)))
    return runs[first[which]] != runs


def _spread(seconds: np.ndarray) -> np.ndarray:
    """Space out the rows that share a stamp, if most do, as when a spreadsheet has dropped the seconds."""
    rows = np.flatnonzero(np.isfinite(seconds))
    rows = rows[::-1] if seconds[rows[0]] > seconds[rows[-1]] else rows
    steps = np.abs(np.diff(seconds[rows]))
    if np.mean(steps == 0) <= 0.6 or (tick := steps[steps > 0].min()) > 60:
        return seconds
    starts = np.flatnonzero(np.append(1, steps))
    sizes = np.diff(starts, append=len(rows))
    full = np.maximum(sizes, np.median(sizes[1:-1] if len(sizes) > 2 else sizes.max())).repeat(sizes)
    places = np.arange(len(rows)) - starts.repeat(sizes)
    places[: sizes[0]] += int(full[0]) - sizes[0]  # the log began partway through its first tick
    spread = seconds.copy()
    spread[rows] += tick * places / full
    return spread
