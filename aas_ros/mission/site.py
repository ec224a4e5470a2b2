"""Where a mission takes place: the lake, its regions, and the water that boats may use."""

import copy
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
FURTHEST = 1e6  # metres from the datum, past which no place is of this lake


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
    fenced: BaseGeometry | None = None  # what an autopilot's fence shuts, with the fence's own margin


def default_cell(lake: BaseGeometry) -> float:
    """A round cell size, in metres, that gives about a hundred regions."""
    exact = math.sqrt(lake.area / USUAL_REGIONS)
    decade = 10 ** math.floor(math.log10(exact))
    return float(next(step * decade for step in (1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10) if step * decade >= exact))


def grid_of(water: BaseGeometry, cell: float, settings: Settings) -> Regions:
    """The regions of some water in local metres, by the rule that `area.grid` names."""
    return (Regions.water_grid if settings.area.grid == "water" else Regions.grid)(water, cell)


class Site:
    """An area in local metres."""

    def __init__(self, area: Area, settings: Settings) -> None:
        self.frame = Frame(*settings.area.datum) if settings.area.datum else Frame.around(area.lake)
        self.lake = self._local(area.lake)
        if not self.lake.distance(shapely.Point(0, 0)) <= MAX_DATUM_METRES:
            raise InputError(f"area.datum is over {MAX_DATUM_METRES // 1000} km from the area: is latitude first?")
        self._restrict(area, settings)
        self.cell = settings.area.cell or default_cell(self.lake)
        self.regions = self._named_regions() if area.regions else grid_of(self.lake, self.cell, settings)

    def revised(self, area: Area, settings: Settings) -> "Site":
        """The same lake and regions with other margins, zones and fence. It is quick."""
        site = copy.copy(self)
        site._restrict(area, settings)
        if (site.area, site.margin, site.allowance) == (self.area, self.margin, self.allowance):
            return self
        for cached in ("water", "open_water"):
            vars(site).pop(cached, None)
        return site

    def _restrict(self, area: Area, settings: Settings) -> None:
        self.area = area
        self.keep_out = None if area.keep_out is None else self._local(area.keep_out)
        self.fenced = None if area.fenced is None else self._local(area.fenced)
        self.margin = settings.area.shore_margin
        self.allowance = max(boat.allowance for boat in settings.boats)
        self._unreachable: dict[frozenset[int], list[int]] = {frozenset(): []}  # by the parts of the water in use

    @cached_property
    def water(self) -> BaseGeometry:
        """Where routes are planned. A boat that strays by the allowance keeps the shore margin and the fence."""
        clearance = self.margin + self.allowance
        try:
            water = navigable(self.open_water, clearance)
            if self.fenced is None:
                return water
            return navigable(water.intersection(navigable(self.lake, self.allowance, self.fenced)), 0)
        except InputError:
            advice = "lower area.shore_margin or boat.corner_allowance"
            zones = (
                ""
                if self.keep_out is None and self.fenced is None
                else ", or check the keep-out zones and the autopilot's fence"
            )
            raise InputError(f"no water lies {clearance:g} m from shore: {advice}{zones}") from None

    @cached_property
    def open_water(self) -> BaseGeometry:
        """The lake without its keep-out zones."""
        return self.lake if self.keep_out is None else self.lake.difference(self.keep_out)

    def unreachable(self, places: Iterable[Point]) -> list[int]:
        """Indices of the regions that boats at these places can neither enter nor come near the most of."""
        parts, points = shapely.get_parts(self.water), shapely.points(np.reshape(list(places), (-1, 2)))
        used = frozenset(shapely.distance(parts[:, None], points).argmin(axis=0).tolist())
        if used not in self._unreachable:
            routes, shapes = shapely.union_all(parts[sorted(used)]), self.regions.shapes
            near = routes.buffer(1.5 * (self.margin + self.allowance) + 1e-3).intersection(self.open_water)
            shapely.prepare([routes, near])
            doubtful = np.flatnonzero(~shapely.intersects(routes, shapes))
            shapes = np.asarray(shapes)[doubtful]
            half_near = shapely.area(shapely.intersection(near, shapes)) >= shapely.area(shapes) / 2
            self._unreachable[used] = doubtful[~half_near & ~near.covers(shapely.point_on_surface(shapes))].tolist()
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
