"""Lake outlines and named regions from users' files, as valid polygons in longitude and latitude."""

import re
import unicodedata
import zipfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import shapely
from shapely.errors import ShapelyError
from shapely.geometry import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.io.areas.formats import EXCLUSION, FENCE, READERS, SURVEY, Outline
from aas_ros.io.text import existing_file

MAX_SPAN_DEGREES = 10
EVERY_POLYGON = "all"
LAND_NAME = re.compile(r"\b(islands?|islets?|isle|[iî]les?|islas?|insel|land|exclusion|keep.?out|no.?go)\b", re.I)
WATER_NAME = re.compile(r"\b(lake|pond|reservoir|bay|cove|lac|lago)$|^(lake|lac|lago)\b", re.I)  # Long Island Pond
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ShapelyError, ElementTree.ParseError, zipfile.BadZipFile)


def read_area(path: str | Path, name: str | None = None) -> Polygon | MultiPolygon:
    """The water in a file: the polygons called `name` ("all" for every one), or the only choice there is.

    A polygon drawn inside the water is an island if it has the water's name, no name, or a name such as "Island 2".
    """
    outlines = _read_outlines(path)
    islands = _islands(outlines)
    chosen = _choose(path, [outline for index, outline in enumerate(outlines) if index not in islands], name)
    water = shapely.union_all([outline.geometry for outline in chosen])
    if islands:
        water = water.difference(shapely.union_all([outlines[index].geometry for index in islands]))
    if water.is_empty:
        raise InputError(f"{path}: no water is left once its islands and exclusion zones are taken out")
    return water


def read_regions(path: str | Path) -> tuple[list[str], list[Polygon | MultiPolygon]]:
    """The name and the polygon of each feature, in the file's order. Unnamed and repeated names get a number."""
    outlines = _read_outlines(path)
    totals = Counter(outline.name for outline in outlines)
    seen: Counter[str] = Counter()
    names = []
    for number, (name, _) in enumerate(outlines, 1):
        seen[name] += 1
        names.append(f"Region {number}" if not name else name if totals[name] == 1 else f"{name} ({seen[name]})")
    return names, [outline.geometry for outline in outlines]


def _read_outlines(path: str | Path) -> list[Outline]:
    file = existing_file(path)
    reader = READERS.get(file.suffix.lower())
    if reader is None:
        raise InputError(f"{path}: an area file must end in one of {', '.join(READERS)}")
    try:
        drawn = reader(file)
    except InputError:
        raise
    except _DAMAGE as error:
        cause = f"it has no {error} entry" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"{path} cannot be read as a {file.suffix.lower()} file: {cause}") from error
    outlines = [_checked(path, Outline(_tidy(name), geometry)) for name, geometry in drawn if _polygons(geometry)]
    if not outlines:
        raise InputError(f"{path} holds no polygon; draw the shore as a polygon or a closed line")
    return outlines


def _tidy(name: str) -> str:
    """One line of text, with accents in one form."""
    return re.sub(r"[\s\x00-\x1f]+", " ", unicodedata.normalize("NFC", name)).strip()


def _polygons(geometry: BaseGeometry) -> list[Polygon]:
    """The polygons in any geometry. A closed line counts: people trace a shore with the path tool."""
    if geometry.is_empty:
        return []
    if hasattr(geometry, "geoms"):
        return [polygon for part in geometry.geoms for polygon in _polygons(part)]
    if isinstance(geometry, shapely.LineString) and geometry.is_closed and len(geometry.coords) > 3:
        return [shapely.force_2d(Polygon(geometry))]
    return [shapely.force_2d(geometry)] if isinstance(geometry, Polygon) else []


def _checked(path: str | Path, outline: Outline) -> Outline:
    label = f"{path}: the outline {outline.name!r}" if outline.name else f"{path}: the outline"
    parts = _polygons(outline.geometry)
    _require_degrees(label, *MultiPolygon(parts).bounds)
    merged = Polygon()
    for part in sorted((_valid(label, part) for part in parts), key=lambda part: -part.area):
        merged = merged.difference(part) if merged.contains_properly(part) else merged.union(part)
    return Outline(outline.name, merged)


def _require_degrees(label: str, west: float, south: float, east: float, north: float) -> None:
    across, up = max(abs(west), abs(east)), max(abs(south), abs(north))
    if across <= 90 < up <= 180:
        raise InputError(f"{label} has a latitude of {south:g}; longitude and latitude look swapped")
    if not (across <= 180 and up <= 90):
        raise InputError(
            f"{label} is not in degrees (a corner is at {west:.0f}, {south:.0f}); declare its coordinate system "
            "(a Shapefile needs its .prj file) or export it in WGS 84"
        )
    if max(east - west, north - south) > MAX_SPAN_DEGREES:
        raise InputError(f"{label} spans more than {MAX_SPAN_DEGREES}°; it must be one lake, in longitude and latitude")


def _valid(label: str, polygon: Polygon) -> BaseGeometry:
    """Mend a ring that only touches itself, as traced rasters do. Refuse one that crosses itself."""
    if polygon.is_valid:
        return polygon
    mended = MultiPolygon(_polygons(shapely.make_valid(polygon)))
    if mended.area == 0:
        raise InputError(f"{label} encloses no area")
    if abs(mended.area - polygon.area) > 1e-6 * mended.area:
        place = re.search(r"\[(\S+) (\S+)\]", shapely.is_valid_reason(polygon))
        near = f" near latitude {float(place[2]):.5f}, longitude {float(place[1]):.5f}" if place else ""
        raise InputError(f"{label} crosses itself{near}")
    return mended


def _islands(outlines: list[Outline]) -> set[int]:
    """The indices of the outlines that mark land within another outline."""
    shapes = [outline.geometry for outline in outlines]
    found = {index for index, outline in enumerate(outlines) if outline.name == EXCLUSION}
    for inner, outer in shapely.STRtree(shapes).query(shapes, predicate="intersects").T:
        if shapes[inner].area >= shapes[outer].area or outlines[outer].name == EXCLUSION:
            continue
        name = outlines[inner].name
        words = name.replace("_", " ")
        named_as_land = LAND_NAME.search(words) and not WATER_NAME.search(words)
        if named_as_land or (name in ("", outlines[outer].name) and shapes[outer].contains_properly(shapes[inner])):
            found.add(int(inner))
    return found


def _choose(path: str | Path, outlines: list[Outline], name: str | None) -> list[Outline]:
    names = list(dict.fromkeys(outline.name or "unnamed" for outline in outlines))
    if not name and set(names) == {FENCE, SURVEY}:
        name = FENCE
    wanted = _tidy(name or "").casefold()
    chosen = [outline for outline in outlines if (outline.name or "unnamed").casefold() == wanted]
    if chosen:
        return chosen
    if wanted == EVERY_POLYGON or (not wanted and len(names) <= 1):
        return outlines
    listed = ", ".join(map(repr, names[:20])) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
    if wanted:
        raise InputError(f"{path} has no polygon named {name!r}; it has {listed}")
    raise InputError(
        f"{path} holds several polygons: {listed}; name the water, or {EVERY_POLYGON!r}, "
        "with --area-name (area.name in a mission file)"
    )
