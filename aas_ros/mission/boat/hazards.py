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
SHOALING_METRES = 0.1
BEACH_MARGIN = 1.5  # the way in may cross more of a beach's shallows than the way out did


def new_mark(time: float, boat: str, kind: str, place: Point, marks: Iterable[Mark]) -> Mark | None:
    """The mark for a place. Each neighbour doubles it, so that a long boom takes few tries.

    Shallows get only one, so that a boat with no other way can cross them. An obstacle gets one at each try, or the
    same route would be tried for ever.
    """
    others = [(math.dist(place, (mark.x, mark.y)), mark.radius) for mark in marks if mark.kind == kind]
    if kind == SHALLOWS and any(distance < SAME_METRES for distance, _ in others):
        return None
    neighbours = sum(distance < radius + NEIGHBOUR_METRES for distance, radius in others)
    radius = min(FIRST_RADIUS * 2**neighbours, LARGEST_RADIUS[kind])
    return Mark(time, boat, kind, round(place[0], 3), round(place[1], 3), radius)


class Sounder:
    """Notices the step into shallows, and each further step toward the bottom, so that a boat can always leave them."""

    def __init__(self) -> None:
        self.depth = math.nan
        self._alarm: float | None = None  # the depth to back out of; None until it has been in deep water
        self._echoes = 0  # in a row, below the alarm
        self._beach = 0.0  # how far the shallows reach that the boat was launched in

    def sound(self, depth: float, min_depth: float, from_home: float, homeward: bool) -> bool:
        """Take an echo, `from_home` metres out. Return whether the boat must back out."""
        self.depth = depth if 0 < depth < math.inf else math.nan
        if math.isnan(self.depth):
            return False
        if depth >= min_depth:
            self._alarm = min_depth
        if self._alarm is None:
            if from_home < self._beach + NEAR_HOME_METRES:
                self._beach = max(self._beach, from_home)
            else:  # it was restarted in these shallows
                self._alarm = depth - SHOALING_METRES
            return False
        self._echoes = self._echoes + 1 if depth < self._alarm else 0
        if self._echoes < SHALLOW_ECHOES:
            return False
        self._alarm, self._echoes = depth - SHOALING_METRES, 0
        return not (homeward and from_home < BEACH_MARGIN * self._beach + NEAR_HOME_METRES)
