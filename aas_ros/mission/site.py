"""Where a mission takes place: the lake, its regions, and the water that boats may use."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.core.regions import Regions
from aas_ros.core.routes import navigable
from aas_ros.mission.geo import Frame
from aas_ros.settings import Settings

Point = tuple[float, float]

USUAL_REGIONS = 100
MAX_DATUM_METRES = 100_000  # further out the projection distorts distances


@dataclass(frozen=True)
class HintMap:
    """An earlier map of something that may go with a target, in any unit."""

    target: str
    name: str  # of its file
    rows: tuple[tuple[float, float, float], ...]  # longitude, latitude and value; gaps are left out


@dataclass(frozen=True)
class Area:
    """The outlines, in longitude and latitude."""

    lake: BaseGeometry
    keep_out: BaseGeometry | None = None
    regions: list[tuple[str, BaseGeometry]] = field(default_factory=list)  # named; none means a grid
    hints: list[HintMap] = field(default_factory=list)


def default_cell(lake: BaseGeometry) -> float:
    """A round cell size, in metres, that gives about a hundred regions."""
    exact = math.sqrt(lake.area / USUAL_REGIONS)
    decade = 10 ** math.floor(math.log10(exact))
    return float(next(step * decade for step in (1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10) if step * decade >= exact))


class Site:
    """An area in local metres."""

    def __init__(self, area: Area, settings: Settings) -> None:
        self.area = area
        self.frame = Frame(*settings.area.datum) if settings.area.datum else Frame.around(area.lake)
        self.lake = self._local(area.lake)
        if not self.lake.distance(shapely.Point(0, 0)) <= MAX_DATUM_METRES:
            raise InputError(f"area.datum is over {MAX_DATUM_METRES // 1000} km from the area: is latitude first?")
        self.keep_out = None if area.keep_out is None else self._local(area.keep_out)
        self.cell = settings.area.cell or default_cell(self.lake)
        self.regions = self._named_regions() if area.regions else Regions.grid(self.lake, self.cell)
        self.margin = settings.area.shore_margin
        self.allowance = max(boat.allowance for boat in settings.boats)
        self._unreachable: dict[frozenset[int], list[int]] = {frozenset(): []}  # by the parts of the water in use

    @cached_property
    def water(self) -> BaseGeometry:
        """Where routes are planned. A boat that strays from one by the allowance still keeps the shore margin."""
        clearance = self.margin + self.allowance
        try:
            return navigable(self.open_water, clearance)
        except InputError:
            raise InputError(
                f"no water lies {clearance:g} m from shore: lower area.shore_margin or boat.corner_allowance"
            ) from None

    @cached_property
    def open_water(self) -> BaseGeometry:
        return self.lake if self.keep_out is None else self.lake.difference(self.keep_out)

    def unreachable(self, places: Iterable[Point]) -> list[int]:
        """Indices of the regions that boats at these places cannot come near."""
        parts = shapely.get_parts(self.water)
        used = frozenset(int(shapely.distance(parts, shapely.Point(place)).argmin()) for place in places)
        if used not in self._unreachable:
            near = shapely.union_all(parts[sorted(used)]).buffer(1.5 * (self.margin + self.allowance) + 1e-3)
            near = near.intersection(self.open_water).buffer(-1e-3)
            shapely.prepare(near)
            self._unreachable[used] = np.flatnonzero(~shapely.intersects(near, self.regions.shapes)).tolist()
        return self._unreachable[used]

    def _local(self, geometry: BaseGeometry) -> BaseGeometry:
        local = self.frame.project(geometry)
        return local if local.is_valid else local.buffer(0)  # rounding can make near edges touch

    def _named_regions(self) -> Regions:
        names, shapes = [], []
        for name, outline in self.area.regions:
            parts = shapely.get_parts(self._local(outline).intersection(self.lake))
            if not (shapely.area(parts) > 0).any():
                raise InputError(f"region {name!r} lies outside the area")
            names.append(name)
            shapes.append(shapely.union_all(parts[shapely.area(parts) > 0]))
        return Regions.polygons(shapes, names)
