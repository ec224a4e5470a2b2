"""Latitude and longitude from a table's columns."""

import re

import numpy as np

from aas_ros.core.errors import InputError
from aas_ros.io.tables.numbers import parse_degrees, parse_pairs
from aas_ros.io.tables.table import Table

_LATITUDE = (r"lat(itude)?", r"(.* )?(gps)?(lat|latitude?|latitudine|breite|breitengrad)(dd|deg)?( .*)?")
_LONGITUDE = (r"lon(g|gitude)?", r"(.* )?(gps)?(lon|lng|long|longitude?|longitudine|länge|längengrad)(dd|deg)?( .*)?")
_NORTHING, _EASTING = r"(utm |point )?(y|north(ing)?)( .*)?", r"(utm |point )?(x|east(ing)?)( .*)?"


def position_columns(
    table: Table, latitude: str | None, longitude: str | None, crs: str | None, is_track: bool = False
) -> tuple[int, int]:
    projected = [[_NORTHING], [_EASTING]] if crs else [[], []]
    north = table.column(latitude) if latitude else table.find(*projected[0], *_LATITUDE)
    east = table.column(longitude) if longitude else table.find(*projected[1], *_LONGITUDE)
    if north is None and east is None:  # GIS programs export degrees as X and Y
        north, east = table.find("y"), table.find("x")
        if north is None or east is None or not np.ptp(np.nan_to_num(parse_degrees(table.sample(east)))) < 1:
            north = east = None
    if north is None or east is None:
        unnamed = f"{table.path} has no position; name its columns with --latitude and --longitude"
        raise InputError(unnamed if is_track else _no_position(table))
    return north, east


def read_positions(table: Table, columns: tuple[int, int], crs: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Latitudes and longitudes, NaN where a row has none. One column may hold both, as in "46.25, -89.50"."""
    north, east = columns
    if crs:
        return _unproject(table.numbers(east), table.numbers(north), crs)
    if north == east:
        latitude, longitude = table.parse(north, parse_pairs)
    else:
        latitude, longitude = _degrees(table, north, "S"), _degrees(table, east, "W")
    known = np.isfinite(latitude + longitude) & (latitude != 0)
    if known.any():
        up, across = np.median(np.abs(latitude[known])), np.median(np.abs(longitude[known]))
        if across <= 90 < up <= 180:
            raise InputError(f"{table.path}: a latitude of {up:.2f} is impossible; are the two columns swapped?")
        if up > 90 or across > 180:
            raise InputError(
                f"{table.path}: the position ({up:.0f}, {across:.0f}) is not in degrees; "
                "name its coordinate system, as in --crs EPSG:32616"
            )
    return latitude, longitude


def _degrees(table: Table, column: int, negative: str) -> np.ndarray:
    """Degrees whose hemisphere may stand in the cell, in the next column or in the heading."""
    beside = [cell.upper() for cell in table.sample(column + 1) if cell]
    if beside and np.mean([cell in ("NS" if negative == "S" else "EW") for cell in beside]) > 0.9:
        letters = table.texts(column + 1)
        return table.parse(column, lambda cells: parse_degrees([a + b for a, b in zip(cells, letters, strict=True)]))
    degrees = table.parse(column, parse_degrees)
    heading = re.search(rf"(?<![A-Za-z/])({negative}|(?i:west|south))(?![A-Za-z/])", table.names[column])
    return -np.abs(degrees) if heading else degrees


def _unproject(east: np.ndarray, north: np.ndarray, crs: str) -> tuple[np.ndarray, np.ndarray]:
    import pyproj

    try:
        longitude, latitude = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform(east, north)
    except pyproj.exceptions.ProjError as error:
        raise InputError(f"{crs!r} is not a coordinate system; give its code, as in EPSG:32616") from error
    return latitude, longitude


def _no_position(table: Table) -> str:
    if not table.has_header:
        return f"{table.path} has no header, so number its columns, as in --time 1 --latitude 2 --longitude 3"
    fixed = [re.search(rf"{word}\W*?(-?\d+\.\d+)", table.preamble, re.I) for word in ("latitude", "longitude")]
    if fixed[0] and fixed[1]:
        return (
            f"{table.path} has only one fixed position ({float(fixed[0][1]):.5f}, {float(fixed[1][1]):.5f}), "
            "and a map needs readings from many places; if the sonde was on a boat, add its GPS track with --track"
        )
    return (
        f"{table.path} has no position: add a GPS track with --track, or name the columns with --latitude and "
        "--longitude (and --crs if they are in metres)"
    )
