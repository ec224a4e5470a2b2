"""The water that is left between marks of obstacles and shallows, and the way out of one."""

import math
from collections.abc import Sequence
from functools import lru_cache

import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.regions import polygonal
from aas_ros.mission.records import Mark, Place
from aas_ros.mission.site import Point

Disc = tuple[float, float, float]  # x, y and radius

SCALES = (1.0, 0.5, 0.25)  # a mark's size is a guess, so marks shrink in these steps while they close the way home
CLEAR_METRES = 1.0  # between a disc and the landing, and the most by which a retreat cuts across its trail


def discs_to_avoid(
    water: BaseGeometry, marks: Sequence[Mark], allowance: float, start: Point, landing: Point, trail: Sequence[Place]
) -> tuple[Disc, ...]:
    """The marks, widened by the corner `allowance`, at the largest scale that leaves a way from `start` to `landing`.

    None covers the landing. If even the smallest close the way, there are none, and the boat tries to get through.
    """
    for scale in SCALES if marks else ():
        room = (math.dist((mark.x, mark.y), landing) - CLEAR_METRES for mark in marks)
        radii = (min(scale * (mark.radius + allowance), most) for mark, most in zip(marks, room, strict=True))
        discs = tuple((mark.x, mark.y, radius) for mark, radius in zip(marks, radii, strict=True) if radius > 0)
        parts = shapely.get_parts(without(water, discs))
        ends = shapely.points([[start, *way_out(discs, start, trail, water)][-1], landing])
        if len(parts) and len(set(shapely.distance(parts[:, None], ends).argmin(axis=0))) == 1:
            return discs
    return ()


@lru_cache(maxsize=2 * len(SCALES))
def without(water: BaseGeometry, discs: tuple[Disc, ...]) -> BaseGeometry:
    """The water outside the discs, which are drawn with twelve corners."""
    covered = [shapely.Point(x, y).buffer(radius, quad_segs=3) for x, y, radius in discs]
    return polygonal(water.difference(shapely.union_all(covered))) if discs else water


def way_out(discs: tuple[Disc, ...], start: Point, trail: Sequence[Place], water: BaseGeometry) -> list[Point]:
    """Waypoints that lead a boat out of the discs the way it came, since the nearest edge may lie beyond a boom.

    There are none if it is in no disc, or if its trail leaves `water` first.
    """

    def covered(point: Point) -> bool:
        return any(math.hypot(point[0] - x, point[1] - y) < radius - CLEAR_METRES for x, y, radius in discs)

    if not covered(start):
        return []
    path = [start]
    for place in reversed(trail):
        point = place.x, place.y
        passed = next((index for index, each in enumerate(path) if math.dist(each, point) < 2 * CLEAR_METRES), None)
        path = [*path[: len(path) if passed is None else max(passed, 1)], point]  # without the loops of earlier tries
        if shapely.intersects_xy(without(water, discs), *point):
            line = shapely.LineString(path).simplify(CLEAR_METRES)
            return list(line.coords)[1:] if water.buffer(3 * CLEAR_METRES).covers(line) else []
    return []
