"""Latitude and longitude from a table's columns."""

import re

import numpy as np

from aas_ros.core.errors import InputError
from aas_ros.io.gis import transformer_to_degrees
from aas_ros.io.tables.numbers import parse_angle, parse_each, parse_pairs
from aas_ros.io.tables.table import Table

_LATITUDE = (r"lat(itude)?", r"(.* )?(gps)?(lat|latitude?|latitudine|breite|breitengrad)(dd|deg)?( .*)?")
_LONGITUDE = (r"lon(g|gitude)?", r"(.* )?(gps)?(lon|lng|long|longitude?|longitudine|länge|längengrad)(dd|deg)?( .*)?")
_NORTHING, _EASTING = r"(utm |point )?(y|north(ing)?)( .*)?", r"(utm |point )?(x|east(ing)?)( .*)?"
_MAX_METRES = 2.1e7  # no projection goes further, so a larger whole number is a scaled angle


def position_columns(
    table: Table, latitude: str | None, longitude: str | None, crs: str | None, is_track: bool = False
) -> tuple[int, int]:
    """The columns of latitude and longitude or, with a `crs`, of northing and easting. None means "find it"."""
    projected = [[_NORTHING], [_EASTING]] if crs else [[], []]
    north = [table.column(latitude)] if latitude else table.find(*projected[0], *_LATITUDE)
    east = [table.column(longitude)] if longitude else table.find(*projected[1], *_LONGITUDE)
    if not (north or east) and (x := table.find("x")):  # GIS programs export degrees as X and Y
        degrees = table.parse(x[0], lambda _: parse_each(np.array(table.sample(x[0]), object), parse_angle))
        if np.isfinite(degrees).any() and np.nanmax(degrees) - np.nanmin(degrees) < 1:
            north, east = table.find("y"), x
    if not (north and east):
        unnamed = f"{table.path} has no position; name its columns with --latitude and --longitude"
        raise InputError(unnamed if is_track else _no_position(table))
    return north[0], east[0]


def read_positions(table: Table, columns: tuple[int, int], crs: str | None) -> tuple[np.ndarray, np.ndarray]:
    """(n,) latitudes and longitudes, NaN where a row has none. One column may hold both, as in "46.25, -89.50"."""
    north, east = columns
    if crs:
        longitude, latitude = transformer_to_degrees(crs).transform(table.numbers(east), table.numbers(north))
        return latitude, longitude
    if north == east:
        latitude, longitude = table.parse(north, parse_pairs)
    else:
        latitude, longitude = _degrees(table, north, "north", "south"), _degrees(table, east, "east", "west")
    known = np.isfinite(latitude + longitude) & (latitude != 0)
    if not known.any():
        return latitude, longitude
    up, across = np.median(np.abs(latitude[known])), np.median(np.abs(longitude[known]))
    scale = 1.0
    if max(up, across) > _MAX_METRES:  # MAVLink counts 10⁻⁷ degrees, and Garmin 2³¹ to the half circle
        scale = 2**31 / 180 if re.search("semicircle|^position_lat", table.names[north], re.IGNORECASE) else 1e7
    if across <= 90 < up <= 180:
        raise InputError(f"{table.path}: a latitude of {up:.2f} is impossible; are the two columns swapped?")
    if up > 90 * scale or across > 190 * scale:
        raise InputError(
            f"{table.path}: the position ({up:.7g}, {across:.7g}) is not in degrees; "
            "name its coordinate system, as in --crs EPSG:32616"
        )
    longitude = longitude / scale
    return latitude / scale, longitude - 360 * np.sign(longitude) * (np.abs(np.abs(longitude) - 185) < 5)  # past 180


def _degrees(table: Table, column: int, positive: str, negative: str) -> np.ndarray:
    """Degrees whose hemisphere may stand in the cell, in the next column or in the heading."""
    beside = [cell.lower() for cell in table.sample(column + 1) if cell]
    if beside and column + 1 < len(table.names) and np.isin(beside, [positive[0], negative[0]]).mean() > 0.9:
        cells = [f"{cell}{side}" for cell, side in zip(table.parse(column), table.parse(column + 1), strict=True)]
        return table.parse(column, lambda _: parse_each(np.array(cells, object), parse_angle))
    degrees = table.parse(column, lambda cells: parse_each(cells, parse_angle))
    heading = table.names[column].lower().replace("_", " ").replace("−", "-")
    up, down = (rf"(?<![a-z])(?:{word}|{word[0]})(?![a-z])" for word in (positive, negative))
    if re.search(rf"(?<![a-z])\+{down}(?!-)|{down}(\+| (is )?positive)|positive (to the |is )?{down}", heading):
        return -degrees
    names_side = re.search(rf"(?<!/){down}(\W*$| l[ao])", heading)  # "Longitude (°W)" or "West longitude"
    explains_signs = re.search(rf"{up}|neg|minus|[ (\[=]-\S|{down} ?=? ?-|\bm(in)?\b", heading)
    return -np.abs(degrees) if names_side and not explains_signs else degrees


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
