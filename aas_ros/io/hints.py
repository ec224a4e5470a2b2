"""Earlier maps that may point a search the right way: GeoTIFFs, tables with positions, and mission logs."""

import logging
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.io.gis import transformer_to_degrees
from aas_ros.io.log import is_log, read_records
from aas_ros.io.log_format import Header
from aas_ros.io.signatures import TIFF, format_of
from aas_ros.io.surveys import ReadOptions
from aas_ros.io.text import existing_file, reading_as
from aas_ros.mission.geo import Frame
from aas_ros.mission.records import Sample
from aas_ros.mission.site import HintMap

MAX_ROWS = 5_000
MAX_PIXELS = 500_000  # read from a raster, over the lake's bounding box
NEAR_METRES = 50.0  # how far outside the outline a reading may lie
FEW_PIXELS = 10  # with fewer on the water, those that straddle the shore are used too
NO_DATA = (-999, -9999, -32767, -32768, -99999, -999999)  # codes that files use without declaring them
DEGREE_DIGITS, VALUE_DIGITS = 7, 6
_NOT_A_QUANTITY = (
    r"(utm |point )?(x|y|easting|northing)|(object|f|row ?|record ?)?(id|no|number|index)|column 1|system index"
)


def split_column(path: Path) -> tuple[Path, str | None]:
    """The file and the column that FILE:COLUMN names. A column's name may hold slashes and colons, as may a file's."""
    text = str(path)
    for colon in (index for index, character in enumerate(text) if character == ":" and not path.exists()):
        if Path(text[:colon]).expanduser().exists():
            return Path(text[:colon]).expanduser(), text[colon + 1 :]
    return path.expanduser(), None


def read_hint(path: Path, column: str | None, target: str, usual: list[str], lake: BaseGeometry) -> HintMap:
    """The part of a map that lies on a lake, which is in longitude and latitude.

    `column` names the column, band or quantity to take. Without it, the first of the `usual` names that the file has
    is taken, or else its only quantity.
    """
    frame = Frame.around(lake)
    water = frame.project(lake).buffer(0)
    if is_log(path):
        rows, reaches = _from_log(path, column, usual), [NEAR_METRES]
    elif format_of(existing_file(path, math.inf)) == TIFF:
        rows, pixel = _from_raster(path, column, usual, frame, water)
        reaches = [0, 0.75 * pixel]  # pixels of land would pass for water that is unlike the rest
    else:
        rows, reaches = _from_table(path, column, usual), [NEAR_METRES]
    rows = rows[np.isfinite(rows).all(axis=1) & (np.abs(rows[:, 2]) < 1e30) & ~np.isin(rows[:, 2], NO_DATA)]
    points = np.column_stack(frame.to_local(rows[:, 1], rows[:, 0]))
    for reach in reaches:
        near = shapely.intersects_xy(water.buffer(reach), *points.T)
        if near.sum() >= FEW_PIXELS:
            break
    if not near.any():
        where = f"; it lies around {np.median(rows[:, 1]):.4f}, {np.median(rows[:, 0]):.4f}" if len(rows) else ""
        raise InputError(
            f"the hint {path} has no value on the lake at {frame.latitude:.4f}, {frame.longitude:.4f}{where}"
        )
    rounded = tuple(
        (round(longitude, DEGREE_DIGITS), round(latitude, DEGREE_DIGITS), float(f"{value:.{VALUE_DIGITS}g}"))
        for longitude, latitude, value in _averaged(points[near], rows[near, 2], frame).tolist()
    )
    return HintMap(target, f"{path.name}:{column}" if column else path.name, rounded)


def logged_readings(path: Path, column: str | None, usual: list[str]) -> tuple[Header, list[Sample]]:
    """A mission log's header, and its accepted readings of one target, which is chosen as in `read_hint`."""
    header, records = read_records(path)
    names = [target.name for target in header.settings.targets]
    name = names[_pick(path, names, column, usual)]
    return header, [each for each in records if isinstance(each, Sample) and each.target == name and not each.rejected]


def _averaged(points: np.ndarray, values: np.ndarray, frame: Frame) -> np.ndarray:
    """(k, 3) longitudes, latitudes and values. Past `MAX_ROWS`, the means over the smallest squares that fit."""
    if len(points) > MAX_ROWS:
        side = max(np.ptp(points, axis=0).max() / MAX_ROWS, 1.0)
        while True:
            blocks, which, counts = np.unique((points // side).astype(int) @ [2**32, 1], False, True, True)
            if len(blocks) <= MAX_ROWS:
                break
            side *= max(1.05, math.sqrt(len(blocks) / MAX_ROWS))
        x, y, values = (np.bincount(which, each) / counts for each in (*points.T, values))
        points = np.column_stack([x, y])
    return np.column_stack([*frame.to_degrees(*points.T)[::-1], values])


def _pick(path: Path, names: list[str], column: str | None, usual: list[str]) -> int:
    """The index of the band or quantity to take."""
    keys = [name.casefold() for name in names]
    for wanted in [column] if column else usual:
        if wanted.casefold() in keys:
            return keys.index(wanted.casefold())
    if column and column.isdecimal() and 1 <= int(column) <= len(names):
        return int(column) - 1
    if len(names) == 1 and not column:
        return 0
    raise _no_choice(path, ", ".join(f"{number} {name!r}" for number, name in enumerate(names[:30], 1)))


def _no_choice(path: Path, listing: str) -> InputError:
    if not listing:
        return InputError(f"the hint {path} holds no values")
    return InputError(f"the hint {path} holds {listing}; name one by writing {path.name}:NAME or {path.name}:NUMBER")


def _from_log(path: Path, column: str | None, usual: list[str]) -> np.ndarray:
    """(n, 3) longitudes, latitudes and values of the readings that a mission accepted."""
    header, samples = logged_readings(path, column, usual)
    x, y, values = np.reshape([(sample.x, sample.y, sample.value) for sample in samples], (-1, 3)).T
    if header.simulated:
        logging.getLogger(__name__).warning(f"The hint {path} is the log of a simulation.")
    return np.column_stack([*header.frame.to_degrees(x, y)[::-1], values])


def _from_table(path: Path, column: str | None, usual: list[str]) -> np.ndarray:
    """(n, 3) longitudes, latitudes and values of the rows that were read in water."""
    from aas_ros.io.survey_tables import surveys_in
    from aas_ros.io.tables.clocks import clock_columns
    from aas_ros.io.tables.layout import is_datum
    from aas_ros.io.tables.positions import position_columns
    from aas_ros.io.tables.table import read_table

    table = read_table(path)
    try:
        place = position_columns(table, None, None, None)
    except InputError as error:
        raise InputError(f"the hint {path} needs columns headed latitude and longitude, in degrees") from error
    others = {*place, *clock_columns(table, None, None), *table.find(_NOT_A_QUANTITY, "lat(itude)?|lon(gitude)?")}
    numeric = [i for i in range(len(table.names)) if i not in others and any(map(is_datum, table.sample(i)))]
    choices = [table.column(column)] if column else next(filter(None, map(table.matches, usual)), numeric)
    choices = choices or [index for index in range(len(table.names)) if index not in others]  # it starts with gaps
    if len(choices) != 1:
        raise _no_choice(path, table.listing(choices))
    (survey,) = surveys_in(table, choices, ReadOptions(time="none", depth="none"))
    return np.column_stack([survey.longitude, survey.latitude, survey.value])[survey.wet]


def _from_raster(
    path: Path, column: str | None, usual: list[str], frame: Frame, water: BaseGeometry
) -> tuple[np.ndarray, float]:
    """(n, 3) longitudes, latitudes and values of the pixels around the water, and a pixel's size in metres."""
    try:
        import rasterio
    except ImportError as error:
        raise InputError(f"reading {path.name} needs rasterio (pip install rasterio)") from error

    with reading_as(path, "a GeoTIFF", rasterio.errors.RasterioError), warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.open(path, driver="GTiff") as raster:
            if not raster.crs or raster.transform.is_identity:
                raise InputError(
                    f"the hint {path} does not say where it lies; export it as a GeoTIFF with its projection"
                )
            bands = [index for index, role in enumerate(raster.colorinterp) if role.name != "alpha"]
            names = [raster.descriptions[index] or f"band {index + 1}" for index in bands]
            band = bands[_pick(path, names, column, usual)]
            to_degrees = transformer_to_degrees(raster.crs.to_wkt())
            grid = np.reshape(raster.transform[:6], (2, 3))  # (x, y) = grid @ (column, row, 1)
            box = shapely.get_coordinates(frame.unproject(water.envelope.segmentize(water.envelope.length / 40)))
            x, y = to_degrees.transform(box[:, 0], box[:, 1], direction="INVERSE")
            if raster.crs.is_geographic:  # its longitudes may run from 0 to 360
                x = x + 360 * np.round(((raster.bounds.left + raster.bounds.right) / 2 - x.mean()) / 360)
            pixels, values = _window(raster, band, np.linalg.solve(grid[:, :2], np.array([x, y]) - grid[:, 2:]))
            values = values * raster.scales[band] + raster.offsets[band]
    pixels = np.column_stack([pixels, pixels[:, :1] + 1])  # one more, to measure a pixel's diagonal
    longitude, latitude = to_degrees.transform(*(grid[:, :2] @ pixels + grid[:, 2:]))
    ends = np.array(frame.to_local(latitude[[0, -1]], longitude[[0, -1]])) if len(values) else np.zeros((2, 2))
    return np.column_stack([longitude[:-1], latitude[:-1], values]), float(np.linalg.norm(np.diff(ends)) / math.sqrt(2))


def _window(raster: Any, band: int, around: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (2, n) columns and rows of the middles of pixels, and their (n,) values with NaN in gaps.

    They cover the (2, k) places `around`. Of more than `MAX_PIXELS`, an even sample is read.
    """
    limits = np.array([raster.width, raster.height])
    start, stop = np.floor(around.min(axis=1)).clip(0, limits), np.ceil(around.max(axis=1)).clip(0, limits)
    if not (np.isfinite(around).all() and (stop > start).all()):
        return np.empty((2, 0)), np.empty(0)
    size = np.ceil((stop - start) / max(1, math.sqrt((stop - start).prod() / MAX_PIXELS))).astype(int)
    window = tuple((int(start[axis]), int(stop[axis])) for axis in (1, 0))
    values = raster.read(band + 1, window=window, out_shape=tuple(size[::-1]), masked=True)
    middles = [start[axis] + (np.arange(size[axis]) + 0.5) * (stop - start)[axis] / size[axis] for axis in (0, 1)]
    return np.reshape(np.meshgrid(*middles), (2, -1)), values.astype(float).filled(np.nan).ravel()
