"""A recorded survey as arrays: one value, time and position for each row of a table or message of a bag."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from aas_ros.core.errors import InputError
from aas_ros.io.tables.layout import MISSING
from aas_ros.io.tables.positions import position_columns, read_positions
from aas_ros.io.tables.table import Table, read_table, split_unit
from aas_ros.io.tables.times import Timestamps, read_clock, time_columns
from aas_ros.io.tracks import GpsTrack, check_clocks, read_gpx

AIR_MICROSIEMENS = 5.0  # a conductivity below this, and below a tenth of the water's, means that the sonde is in air
_CONDUCTIVITY = r"(actual |specific |sp ?|nlf )?(cond|conductivity|conductance|ec|sc)( .*)?"


@dataclass(frozen=True)
class ReadOptions:
    """What a user says about a file. Columns are names, or numbers from 1; None means "find it"."""

    latitude: str | None = None  # with a `track`, these two and `crs` are about the track
    longitude: str | None = None
    crs: str | None = None
    time: str | None = None
    date: str | None = None
    date_order: str | None = None
    timezone: str | None = None
    sheet: str | None = None
    immersion: str | None = None  # a column or topic, or "none"
    immersion_above: float = 0.05
    track: Path | None = None
    track_time: str | None = None
    track_timezone: str | None = None
    clock_offset: float = 0.0  # seconds added to the readings' times
    position_topic: str | None = None


@dataclass
class Survey:
    """Arrays of one length, NaN where something is unknown."""

    path: Path
    name: str
    unit: str
    value: np.ndarray
    clock: Timestamps | None  # None: the file has no times, or the same one throughout
    latitude: np.ndarray
    longitude: np.ndarray
    wet: np.ndarray
    track: GpsTrack | None = None  # that the positions were taken from
    notes: list[str] = field(default_factory=list)
    depth: np.ndarray = field(default_factory=lambda: np.empty(0))  # of the sonde, in metres
    columns: str = ""  # one line that says which columns were taken as what

    def __post_init__(self) -> None:
        if not len(self.depth):
            self.depth = np.full(len(self.value), np.nan)


def read_survey(path: str | Path, value: str, options: ReadOptions | None = None) -> Survey:
    """Read the column `value` of a CSV or xlsx table."""
    options = options or ReadOptions()
    table = read_table(path, options.sheet)
    place = None if options.track else position_columns(table, options.latitude, options.longitude, options.crs)
    column, times = table.column(value), time_columns(table, options.time, options.date)
    immersion = _immersion_column(table, options)
    table.load([column, immersion, *times, *(place or ())])

    values, notes = _values(table, column)
    clock = _clock(table, times, options.date_order, options.timezone)
    if clock:
        clock = Timestamps(clock.seconds + options.clock_offset, clock.zoned)
    nowhere = np.full(len(values), np.nan)
    latitude, longitude = read_positions(table, place, options.crs) if place else (nowhere, nowhere)
    name, unit = split_unit(table.names[column])
    survey = Survey(
        table.path, name, unit, values, clock, latitude, longitude, _wet(table, immersion, options), notes=notes
    )
    if options.track:
        place_on_track(survey, read_track(options.track, options), options.track)
    return survey


def read_surveys(path: str | Path, values: Sequence[str], options: ReadOptions | None = None) -> list[Survey]:
    """One survey for each of the columns `values`."""
    return [read_survey(path, value, options) for value in values]


def read_track(path: Path, options: ReadOptions) -> GpsTrack:
    if path.suffix.lower() == ".gpx":
        return read_gpx(path)
    table = read_table(path)
    if not table.has_header and not (options.track_time and options.latitude and options.longitude):
        raise InputError(
            f"{path} has no header, so number its columns, as in --track-time 1 --latitude 2 --longitude 3"
        )
    place = position_columns(table, options.latitude, options.longitude, options.crs, is_track=True)
    times = time_columns(table, options.track_time, None)
    table.load([*place, *times])
    clock = _clock(table, times, options.date_order, options.track_timezone or options.timezone)
    if clock is None:
        raise InputError(f"{path} has no times to join the readings on; name the column with --track-time")
    return GpsTrack(clock, *read_positions(table, place, options.crs))


def place_on_track(survey: Survey, track: GpsTrack, name: str | Path) -> None:
    if survey.clock is None:
        raise InputError(f"{survey.path} has no times to join to a track; name the column with --time")
    if warning := check_clocks(survey.clock, track, name):
        survey.notes.append(warning)
    survey.latitude, survey.longitude = track.at(survey.clock.seconds)
    survey.track = track


def _values(table: Table, column: int) -> tuple[np.ndarray, list[str]]:
    values, name = table.numbers(column), table.names[column]
    if not np.isfinite(values).any():
        raise InputError(f"{table.path}: the column {name!r} holds no numbers")
    gaps = np.flatnonzero(np.isnan(values))
    cells = table.texts(column) if len(gaps) else []
    odd = [cells[row].strip() for row in gaps if cells[row].strip().casefold() not in MISSING]
    notes = [f"Cells of {name!r} that hold text, such as {odd[0][:40]!r}, were left out: {len(odd):,}."] if odd else []
    return values, notes


def _clock(table: Table, columns: tuple, order: str | None, zone: str | None) -> Timestamps | None:
    if columns[0] is None:
        return None
    seconds, zoned = read_clock(table, columns, order, zone)
    known = np.flatnonzero(np.isfinite(seconds))
    if not len(known):
        raise InputError(f"{table.path}: the column {table.names[columns[0]]!r} holds no times that can be read")
    steps = np.abs(np.diff(seconds[known]))
    if not (steps % 86_400).any():  # one stamp, or only dates
        return None
    if np.mean(steps == 0) > 0.6 and (tick := steps[steps > 0].min()) <= 60:
        seconds[known] = _spread(seconds[known], tick)
    return Timestamps(seconds, zoned)


def _spread(seconds: np.ndarray, tick: float) -> np.ndarray:
    """Space out the rows that share a stamp, as when a spreadsheet has dropped the seconds."""
    if seconds[0] > seconds[-1]:
        return _spread(seconds[::-1], tick)[::-1]
    starts = np.flatnonzero(np.diff(seconds, prepend=np.nan))
    sizes = np.diff(starts, append=len(seconds))
    full = np.maximum(sizes, np.median(sizes[1:-1] if len(sizes) > 2 else sizes.max())).repeat(sizes)
    places = np.arange(len(seconds)) - starts.repeat(sizes)
    places[: sizes[0]] += int(full[0]) - sizes[0]  # the log began partway through its first tick
    return seconds + tick * places / full


def _immersion_column(table: Table, options: ReadOptions) -> int | None:
    if options.immersion is None:
        return table.find(_CONDUCTIVITY)
    return None if options.immersion.casefold() == "none" else table.column(options.immersion)


def _wet(table: Table, column: int | None, options: ReadOptions) -> np.ndarray:
    if column is None:
        return np.ones(len(table), bool)
    if options.immersion:
        return ~(table.numbers(column) <= options.immersion_above)
    try:
        levels = table.numbers(column)
    except InputError:  # nobody asked for this column, so its flaws must not stop the analysis
        return np.ones(len(table), bool)
    levels[levels < -1] = np.nan  # missing-value codes
    in_water = np.nanpercentile(levels, 90) if np.isfinite(levels).any() else 0.0
    per_unit = 1e3 if re.search("ms/cm", table.names[column], re.IGNORECASE) else 1.0
    return ~((levels < min(AIR_MICROSIEMENS / per_unit, in_water / 10)) & (in_water > 0))
