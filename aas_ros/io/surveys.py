"""A recorded survey as arrays: one value, time and position for each row of a table or message of a bag."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from aas_ros.core.errors import InputError
from aas_ros.io.tracks import GpsTrack, Timestamps, check_clocks, read_gpx


@dataclass(frozen=True)
class ReadOptions:
    """What a user says about a file. Columns are names, or numbers from 1; None means "find it"."""

    latitude: str | None = None  # with a `track`, these two and `crs` are about the track
    longitude: str | None = None
    crs: str | None = None
    time: str | None = None  # or "none"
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
    depth: str | None = None  # a column or topic, or "none"
    message_types: tuple[Path, ...] = ()  # .msg files or their folders, for a bag that holds no definitions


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
    """The survey in the column `value` of a table."""
    return read_surveys(path, [value], options)[0]


def read_surveys(path: str | Path, values: Sequence[str], options: ReadOptions | None = None) -> list[Survey]:
    """One survey for each of the columns `values`, all with the same rows. The file is parsed once."""
    from aas_ros.io.survey_tables import surveys_in  # pandas loads only when there is a table to read
    from aas_ros.io.tables.table import read_table

    options = options or ReadOptions()
    return surveys_in(read_table(path, options.sheet), values, options)


def read_track(path: Path, options: ReadOptions) -> GpsTrack:
    """The GPS track in a GPX file, a table or a layer of points."""
    from aas_ros.io.survey_tables import read_track_table

    zone = options.track_timezone or options.timezone
    return read_gpx(path, zone) if path.suffix.lower() == ".gpx" else read_track_table(path, zone, options)


def place_on_track(survey: Survey, track: GpsTrack, name: str | Path) -> None:
    """Give a survey the positions that the track called `name` had at its times."""
    if survey.clock is None:
        raise InputError(f"{survey.path} has no times to join to a track; name the column with --time")
    if warning := check_clocks(survey.clock, track, name):
        survey.notes.append(warning)
    survey.latitude, survey.longitude = track.at(survey.clock.seconds)
    survey.track = track
