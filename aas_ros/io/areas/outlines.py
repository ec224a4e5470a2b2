"""Lake outlines and named regions from users' files, as valid polygons in longitude and latitude.

Across the 180th meridian, longitudes run on past 180 so that a shape stays in one piece.
"""

import logging
import re
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import shapely
from shapely.errors import ShapelyError
from shapely.geometry import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.io.areas.formats import READERS, Outline
from aas_ros.io.areas.water import SAME_AREA, find_water, is_called_land, listing
from aas_ros.io.text import existing_file, reading_as

MAX_SPAN_DEGREES = 10
CLOSING_GAP = 0.1  # a line is a ring if its ends are within this share of its length

_logger = logging.getLogger(__name__)


def read_area(path: str | Path, name: str | None = None) -> Polygon | MultiPolygon:
    """The water in a file: the polygons called `name` ("all" for every one), or the only choice there is.

    Any shape that the water encloses is land. A warning is logged for the shapes that are not used.
    """
    outlines, ignored = _read_outlines(path)
    filled = [_filled(outline) for outline in outlines]
    shores, land = find_water(path, outlines, filled, name and _tidy(name))
    water = shapely.union_all([_checked(path, outlines[index]) for index in shores])
    water = water.difference(shapely.union_all([Polygon(), *(filled[index] for index in land)]))
    if water.is_empty:
        raise InputError(f"{path}: no water is left once its islands and exclusion zones are taken out")
    _warn(path, "taken as land", [outlines[index] for index in land if not is_called_land(outlines[index])])
    unused = sorted(set(range(len(outlines))).difference(shores, land))
    _warn(path, "ignored, as neither the water nor inside it", [outlines[index] for index in unused])
    _warn(path, "ignored, as not a polygon or a closed line", ignored)
    return water


def read_regions(path: str | Path) -> tuple[list[str], list[Polygon | MultiPolygon]]:
    """The name and the polygon of each feature, in the file's order. Unnamed and repeated names get a number."""
    outlines, ignored = _read_outlines(path)
    shapes = [_checked(path, outline) for outline in outlines]
    totals = Counter(outline.name for outline in outlines)
    seen: Counter[str] = Counter()
    names = []
    for number, (name, *_) in enumerate(outlines, 1):
        seen[name] += 1
        names.append(f"Region {number}" if not name else name if totals[name] == 1 else f"{name} ({seen[name]})")
    _warn(path, "ignored, as not a polygon or a closed line", ignored)
    return names, shapes


def _read_outlines(path: str | Path) -> tuple[list[Outline], list[Outline]]:
    """The features that have polygons, each as one unchecked MultiPolygon, and those with shapes of no use."""
    file = existing_file(path)
    reader = READERS.get(file.suffix.lower())
    if reader is None:
        raise InputError(f"{path}: an area file must end in one of {', '.join(READERS)}")
    outlines, ignored = [], []
    with reading_as(path, f"a {file.suffix.lower()} file", ShapelyError), np.errstate(invalid="ignore"):
        for outline in _in_one_piece(reader(file)):
            outline = outline._replace(name=_tidy(outline.name), labels=tuple(map(_tidy, outline.labels)))
            if not (np.abs(shapely.get_coordinates(outline.geometry)) < 1e10).all():
                raise InputError(f"{_label(path, outline)} has a corner that is not a position")
            parts = [_as_polygon(part, outline) for part in _parts(outline.geometry)]
            if polygons := [part for part in parts if isinstance(part, Polygon)]:
                outlines.append(outline._replace(geometry=MultiPolygon(polygons)))
            if not polygons or len(polygons) < len(parts):
                ignored.append(outline)
    if not outlines:
        raise InputError(f"{path} holds no polygon; draw the shore as a polygon or a closed line")
    return outlines, ignored


def _in_one_piece(outlines: list[Outline]) -> list[Outline]:
    """Add 360 to the longitudes just east of the 180th meridian, if the file also has some just west of it."""
    longitude = shapely.get_coordinates([outline.geometry for outline in outlines])[:, 0]
    edge = 180 - MAX_SPAN_DEGREES
    if not ((longitude > edge).any() and (longitude < -edge).any() and np.abs(longitude).max() < 360):
        return outlines
    return [
        each._replace(geometry=shapely.transform(each.geometry, lambda p: p + np.outer(p[:, 0] < -edge, [360, 0])))
        for each in outlines
    ]


def _tidy(name: str) -> str:
    """One line of text, with accents in one form."""
    return re.sub(r"[\s\x00-\x1f\ud800-\udfff]+", " ", unicodedata.normalize("NFC", name)).strip()


def _parts(geometry: BaseGeometry) -> list[BaseGeometry]:
    if hasattr(geometry, "geoms"):
        return [part for member in geometry.geoms for part in _parts(member)]
    return [] if geometry.is_empty else [shapely.force_2d(geometry)]


def _as_polygon(part: BaseGeometry, outline: Outline) -> BaseGeometry:
    """Fill a line that goes round: people trace a shore with the path tool, which never quite closes it."""
    if not isinstance(part, shapely.LineString) or len(set(part.coords)) < 3:
        return part
    gap = np.linalg.norm(np.subtract(part.coords[0], part.coords[-1]))
    if not (gap <= CLOSING_GAP * part.length or is_called_land(outline)):
        return part
    ring = Polygon(part)  # the ends of a traced shore may overshoot; a boat's track crosses itself all over
    if gap == 0 or ring.is_valid:
        return ring
    loops = _polygons_of(ring)
    largest = max(loops.geoms, key=lambda loop: loop.area, default=part)
    return largest if largest.area > SAME_AREA * loops.area else part


def _polygons_of(polygon: Polygon) -> MultiPolygon:
    """The valid polygons that cover what a possibly invalid one encloses."""
    return MultiPolygon([part for part in _parts(shapely.make_valid(polygon)) if isinstance(part, Polygon)])


def _filled(outline: Outline) -> BaseGeometry:
    """All that lies within an outline's outer rings."""
    return shapely.union_all([_polygons_of(Polygon(part.exterior)) for part in outline.geometry.geoms])


def _label(path: str | Path, outline: Outline) -> str:
    return f"{path}: the outline {outline.name[:60]!r}" if outline.name else f"{path}: the outline"


def _checked(path: str | Path, outline: Outline) -> BaseGeometry:
    """An outline as valid geometry. A part inside another of its parts is a hole."""
    label = _label(path, outline)
    _require_degrees(label, *outline.geometry.bounds)
    merged = Polygon()
    for part in sorted((_valid(label, part) for part in outline.geometry.geoms), key=lambda part: -part.area):
        is_hole = merged.covers(part) and part.area < SAME_AREA * merged.area
        merged = merged.difference(part) if is_hole else merged.union(part)
    return merged


def _require_degrees(label: str, west: float, south: float, east: float, north: float) -> None:
    across, up = max(abs(west), abs(east)), max(abs(south), abs(north))
    if across <= 90 < up <= 180:
        raise InputError(f"{label} has a latitude of {south:g}; longitude and latitude look swapped")
    if not (across <= 180 + MAX_SPAN_DEGREES and up <= 90):
        raise InputError(
            f"{label} is not in degrees (a corner is at {west:.7g}, {south:.7g}); declare its coordinate system "
            "(a Shapefile needs its .prj file) or export it in WGS 84"
        )
    if max(east - west, north - south) > MAX_SPAN_DEGREES:
        raise InputError(f"{label} spans more than {MAX_SPAN_DEGREES}°; it must be one lake, in longitude and latitude")


def _valid(label: str, polygon: Polygon) -> BaseGeometry:
    """Mend a ring that only touches itself, as traced rasters do. Refuse one that crosses itself."""
    if polygon.is_valid:
        return polygon
    mended = _polygons_of(polygon)
    if mended.area == 0:
        raise InputError(f"{label} encloses no area")
    if abs(mended.area - polygon.area) > 1e-6 * mended.area:
        place = re.search(r"\[(\S+) (\S+)\]", shapely.is_valid_reason(polygon))
        near = f" near latitude {float(place[2]):.5f}, longitude {float(place[1]):.5f}" if place else ""
        raise InputError(f"{label} crosses itself{near}")
    return mended


def _warn(path: str | Path, fate: str, outlines: list[Outline]) -> None:
    if outlines:
        count = f"{len(outlines):,} shapes are" if len(outlines) > 1 else "1 shape is"
        _logger.warning(f"{path}: {count} {fate}: {listing(outlines)}.")
