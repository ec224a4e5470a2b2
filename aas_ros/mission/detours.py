"""The water that is left between marks of obstacles and shallows, and the ways out of one."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.regions import polygonal
from aas_ros.mission.boat.hazards import SAME_METRES
from aas_ros.mission.records import OBSTACLE, Mark, Place
from aas_ros.mission.site import Point

Disc = tuple[float, float, float]  # x, y and radius

# No benchmark set these; the `field_days` benchmark tests them.
SCALES = (1.0, 0.5, 0.25)  # a mark's size is a guess, so marks shrink in these steps while they close the way home
CLEAR_METRES = 1.0  # between a disc and the landing, and the most by which a retreat cuts across its trail
ESCAPE_METRES = np.arange(10.0, 61.0, 5.0)
ESCAPE_TURNS = np.radians([0, 90, -90, 45, -45, 135, -135, 180])  # from straight away from the nearest mark


def shrinking_discs(
    water: BaseGeometry, marks: Sequence[Mark], allowance: float, landing: Point
) -> Iterator[tuple[Disc, ...]]:
    """The marks, widened by the corner `allowance`, at each scale that leaves some water. None covers the landing."""
    room = [math.dist((mark.x, mark.y), landing) - CLEAR_METRES for mark in marks]
    for scale in SCALES if marks else ():
        radii = (min(scale * (mark.radius + allowance), most) for mark, most in zip(marks, room, strict=True))
        discs = tuple((mark.x, mark.y, radius) for mark, radius in zip(marks, radii, strict=True) if radius > 0)
        if not without(water, discs).is_empty:
            yield discs


@lru_cache(maxsize=2 * len(SCALES))
def without(water: BaseGeometry, discs: tuple[Disc, ...]) -> BaseGeometry:
    """The water outside the discs, which are drawn with twelve corners."""
    covered = [shapely.Point(x, y).buffer(radius, quad_segs=3) for x, y, radius in discs]
    return polygonal(water.difference(shapely.union_all(covered))) if discs else water


def way_out(
    water: BaseGeometry,
    discs: tuple[Disc, ...],
    start: Point,
    marks: Sequence[Mark],
    trail: Sequence[Place],
    stalls: int,
) -> list[Point]:
    """Waypoints that lead a boat out of the discs, if it is in one or has had several `stalls` on this spot.

    It leaves the way it came, since the nearest edge may lie beyond a boom. If that way is marked too, or the boat is
    stuck, it takes another direction at each try.
    """
    if stalls > 1 and marks:
        return _escape(water, discs, start, marks, stalls - 2)
    if not any(math.dist(start, (x, y)) < radius - CLEAR_METRES for x, y, radius in discs):
        return []
    blocked = [(mark.x, mark.y) for mark in marks if mark.kind == OBSTACLE]
    if back := _retreat(water, discs, start, trail):
        line = shapely.LineString([start, *back])
        if all(line.distance(shapely.Point(each)) >= min(SAME_METRES, math.dist(start, each) / 2) for each in blocked):
            return back
    earlier_tries = sum(math.dist(start, each) < 2 * SAME_METRES for each in blocked[:-1])
    return _escape(water, discs, start, marks, earlier_tries)


def _retreat(water: BaseGeometry, discs: tuple[Disc, ...], start: Point, trail: Sequence[Place]) -> list[Point]:
    """Back along the trail until it is outside the discs. There are no waypoints if it leaves `water` first."""
    path, free = [start], without(water, discs)
    for place in reversed(trail):
        point = place.x, place.y
        passed = next((index for index, each in enumerate(path) if math.dist(each, point) < 2 * CLEAR_METRES), None)
        path = [*path[: len(path) if passed is None else max(passed, 1)], point]  # without the loops of earlier tries
        if shapely.intersects_xy(free, *point):
            line = shapely.LineString(path).simplify(CLEAR_METRES)
            return list(line.coords)[1:] if water.buffer(3 * CLEAR_METRES).covers(line) else []
    return []


def _escape(
    water: BaseGeometry, discs: tuple[Disc, ...], start: Point, marks: Sequence[Mark], tries: int
) -> list[Point]:
    """A straight leg out of the discs for a boat that cannot retreat, in another direction at each of its `tries`."""
    mark = min(marks, key=lambda mark: math.dist(start, (mark.x, mark.y)))
    free, safe, ends = without(water, discs), water.buffer(3 * CLEAR_METRES), []
    for angle in math.atan2(start[1] - mark.y, start[0] - mark.x) + ESCAPE_TURNS:
        points = start + np.outer(ESCAPE_METRES, [math.cos(angle), math.sin(angle)])
        for x, y in points[shapely.intersects_xy(free, *points.T)][:1].tolist():
            if safe.covers(shapely.LineString([start, (x, y)])):
                ends.append((x, y))
    return [ends[tries % len(ends)]] if ends else []
