"""The parameters and the fence that an autopilot holds."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.links.telemetry import EARTH, GlobalPosition
from aas_ros.mission.events import Fence

FENCE_PARAMETERS = ("FENCE_ENABLE", "FENCE_TYPE", "FENCE_RADIUS", "FENCE_MARGIN")
HOME_CIRCLE, UPLOADED_SHAPES = 2, 4  # bits of FENCE_TYPE
INSIDE_POLYGON, OUTSIDE_POLYGON, INSIDE_CIRCLE, OUTSIDE_CIRCLE = range(5001, 5005)  # MAV_CMD_NAV_FENCE_*
CIRCLE_SIDES = 64


class FenceItem(NamedTuple):
    """One vertex of a polygon, or one circle."""

    command: int
    size: float  # the polygon's number of vertices, or the circle's radius in metres
    place: GlobalPosition


@dataclass
class Configuration:
    """What the autopilot has told us so far."""

    parameters: dict[str, float] = field(default_factory=dict)
    fence_items: list[FenceItem] | None = None
    home: GlobalPosition | None = None  # the autopilot's own, which is where it was armed

    def fence(self, time: float, boat: str) -> Fence | None:
        """The fence in force, as the mission's event. None while a part of it is still unread."""
        if not self.parameters.keys() >= set(FENCE_PARAMETERS):
            return None
        kinds = int(self.parameters["FENCE_TYPE"]) if self.parameters["FENCE_ENABLE"] else 0
        items: list[FenceItem] = []
        if kinds & UPLOADED_SHAPES:
            if self.fence_items is None:
                return None
            items += self.fence_items
        if kinds & HOME_CIRCLE:
            if self.home is None:
                return None
            items.append(FenceItem(INSIDE_CIRCLE, self.parameters["FENCE_RADIUS"], self.home))
        inside, outside = _shapes(items)
        return Fence(time, boat, inside, outside, self.parameters["FENCE_MARGIN"] if inside or outside else 0.0)


def _shapes(items: list[FenceItem]) -> tuple[tuple[BaseGeometry, ...], tuple[BaseGeometry, ...]]:
    """The shapes to stay inside and those to stay outside, in longitude and latitude."""
    inside, outside, vertices = [], [], []
    for command, size, place in items:
        if command == INSIDE_CIRCLE:
            inside.append(_circle(place, size))
        elif command == OUTSIDE_CIRCLE:  # so that the polygon's sides clear the circle too
            outside.append(_circle(place, size / math.cos(math.pi / CIRCLE_SIDES)))
        elif command in (INSIDE_POLYGON, OUTSIDE_POLYGON):
            vertices.append((place.longitude, place.latitude))
            if len(vertices) >= max(size, 3):
                polygon = shapely.make_valid(shapely.Polygon(vertices)).buffer(0)  # its sides may cross
                (inside if command == INSIDE_POLYGON else outside).append(polygon)
                vertices = []
    return tuple(inside), tuple(outside)


def _circle(centre: GlobalPosition, radius: float) -> shapely.Polygon:
    bearings, ones = np.linspace(0, 360, CIRCLE_SIDES, endpoint=False), np.ones(CIRCLE_SIDES)
    longitudes, latitudes, _ = EARTH.fwd(centre.longitude * ones, centre.latitude * ones, bearings, radius * ones)
    return shapely.Polygon(np.column_stack([longitudes, latitudes]))
