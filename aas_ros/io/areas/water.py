"""Which of an area file's polygons are the water, and which are land in it."""

import re
from collections.abc import Iterable
from pathlib import Path

import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.io.areas.formats import FENCE, SURVEY, Outline

EVERY_POLYGON = "all"
UNNAMED = "unnamed"
SAME_AREA = 0.95  # a shape that fills this share of another is a second drawing of it, not an island
_LAND_NAME = re.compile(r"\b(islands?|islets?|isle|[iî]les?|islas?|insel|land|exclusion|keep.?out|no.?go)\b", re.I)
_WATER_NAME = re.compile(  # "Long Island Pond" is water, and "Lake Alder watershed" is not
    r"(\b(lake|pond|reservoir|bay|cove|lagoon|river|lac|lago|water|shore|shoreline)|see)$"
    r"|^(lake|loch|lough|lac|lago|étang)\b(?!.*(watershed|catchment|basin|park|county|island))",
    re.IGNORECASE,
)


def find_water(
    path: str | Path, outlines: list[Outline], filled: list[BaseGeometry], name: str | None
) -> tuple[list[int], list[int]]:
    """The indices of the outlines that bound the water called `name`, and of those that are land in it.

    `filled` holds each outline without its holes.
    """
    tree = shapely.STRtree(filled)

    def land_in(outer: int) -> Iterable[int]:
        for inner in tree.query(filled[outer], predicate="intersects").tolist():
            outline, shape = outlines[inner], filled[inner]
            if inner == outer or outline.is_water:
                continue
            share = 0 if is_called_land(outline) else 0.5  # a rock may be drawn over the shore
            smaller = shape.area < SAME_AREA * filled[outer].area
            if outline.is_water is False or (smaller and shape.intersection(filled[outer]).area > share * shape.area):
                yield inner

    chosen = _called(path, outlines, name)
    pairs = [(outer, inner) for outer in chosen for inner in land_in(outer)]
    land = {inner for _, inner in pairs}
    shores = sorted(chosen - land)
    if not name:  # a lake inside its watershed looks just like an island inside a lake
        doubtful = {inner for outer, inner in pairs if outer not in land and _may_be_water(outlines, inner, outer)}
        choices = [outlines[index] for index in sorted(doubtful.union(shores))]
        if len({outline.name for outline in choices}) > 1:
            raise InputError(
                f"{path} holds several polygons: {listing(choices)}; name the water, or {EVERY_POLYGON!r}, "
                "with --area-name (area.name in a mission file)"
            )
    return shores, sorted(land)


def is_called_land(outline: Outline) -> bool:
    """Whether the name says land, as "Island 2" and "keep-out" do."""
    return bool(_LAND_NAME.search(outline.name.replace("_", " "))) and not _is_called_water(outline)


def listing(outlines: Iterable[Outline]) -> str:
    """The first of the distinct names, for a message."""
    names = list(dict.fromkeys(outline.name[:60] or UNNAMED for outline in outlines))
    return ", ".join(map(repr, names[:20])) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")


def _is_called_water(outline: Outline) -> bool:
    return bool(_WATER_NAME.search(outline.name.replace("_", " ")))


def _may_be_water(outlines: list[Outline], inner: int, outer: int) -> bool:
    """Whether the names leave open that the inner shape is the water and the outer one the land around it."""
    island, lake = outlines[inner], outlines[outer]
    if not island.name or is_called_land(island) or _is_called_water(lake):
        return False
    return _is_called_water(island) or not re.fullmatch("(untitled.*)?", lake.name, re.IGNORECASE)


def _called(path: str | Path, outlines: list[Outline], name: str | None) -> set[int]:
    """The indices of the outlines with this name or, if there are none, with it in any field."""
    possible = {index: outline for index, outline in enumerate(outlines) if outline.is_water is not False}
    if not name and {outline.name for outline in possible.values()} == {FENCE, SURVEY}:
        name = FENCE
    if not name:
        return set(possible)
    wanted = name.casefold()
    found = {index for index, outline in possible.items() if (outline.name or UNNAMED).casefold() == wanted}
    if not found and wanted == EVERY_POLYGON:
        return set(possible)
    found = found or {index for index, outline in possible.items() if wanted in map(str.casefold, outline.labels)}
    if not found:
        raise InputError(f"{path} has no polygon named {name!r}; it has {listing(possible.values())}")
    return found
