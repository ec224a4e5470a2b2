"""Obstacles and shallows: when a boat has met one, and how large a place that marks."""

import math
from collections.abc import Iterable

from aas_ros.mission.records import OBSTACLE, SHALLOWS, Mark
from aas_ros.mission.site import Point

# No benchmark set these; the `field_days` benchmark tests them.
FIRST_RADIUS = 5.0  # metres
LARGEST_RADIUS = {OBSTACLE: 20.0, SHALLOWS: 10.0}
NEIGHBOUR_METRES = 20.0  # a mark whose edge is this near is taken for the same boom or shoal
SAME_METRES = 3.0
NEAR_HOME_METRES = 10.0
SHALLOW_ECHOES = 2  # in a row, since a fish gives one


def new_mark(time: float, boat: str, kind: str, place: Point, marks: Iterable[Mark]) -> Mark | None:
    """The mark for a place, or None if it has one. Each neighbour doubles it, so that a long boom takes few tries."""
    others = [(math.dist(place, (mark.x, mark.y)), mark.radius) for mark in marks if mark.kind == kind]
    if any(distance < SAME_METRES for distance, _ in others):
        return None
    neighbours = sum(distance < radius + NEIGHBOUR_METRES for distance, radius in others)
    radius = min(FIRST_RADIUS * 2**neighbours, LARGEST_RADIUS[kind])
    return Mark(time, boat, kind, round(place[0], 3), round(place[1], 3), radius)


class Sounder:
    """Notices the step from deep water into shallows, so that a boat can always leave them."""

    def __init__(self) -> None:
        self.depth = math.nan
        self._echoes = SHALLOW_ECHOES  # shallow ones in a row
        self._beach = 0.0  # how far the shallows reach that the boat was launched in

    def sound(self, depth: float, min_depth: float, from_home: float, homeward: bool) -> bool:
        """Take an echo, `from_home` metres out. Return whether the boat has just come into shallows to back out of."""
        self.depth = depth if 0 < depth < math.inf else math.nan
        if not self.depth < min_depth:
            self._echoes *= math.isnan(self.depth)
            return False
        self._echoes += 1
        if self._echoes > SHALLOW_ECHOES and from_home < self._beach + NEAR_HOME_METRES and not homeward:
            self._beach = max(self._beach, from_home)
        landing = homeward and from_home < 1.5 * self._beach + NEAR_HOME_METRES
        return self._echoes == SHALLOW_ECHOES and not landing
