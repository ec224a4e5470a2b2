"""Follow a route one straight, safe leg at a time."""

import math
from collections import deque
from collections.abc import Iterable
from enum import Enum, auto
from itertools import pairwise

import numpy as np
import shapely

from aas_ros.mission.site import Point, Site
from aas_ros.settings import BoatSettings

LINGER_SECONDS = 3.0  # a boat that comes no nearer for this long, inside the arrival radius, has arrived
PROGRESS_METRES = 0.5


class Step(Enum):
    CARRY_ON = auto()
    NEXT_LEG = auto()  # send the new `goal`
    ARRIVED = auto()  # at the end of the route
    OFF_COURSE = auto()  # the straight line to the goal is no longer safe
    BLOCKED = auto()


class SafeWater:
    """Tests of straight lines against the planned water, widened by part or all of the corner allowance."""

    def __init__(self, site: Site) -> None:
        self.allowance = site.allowance
        self._narrow = site.water.buffer(site.allowance / 2 + 1e-3)  # leaves room to swing wide in the turn
        self._wide = site.water.buffer(site.allowance + 1e-3)
        self._open = site.open_water
        shapely.prepare([self._narrow, self._wide])

    def comfortable(self, a: Point, b: Point) -> bool:
        """Whether the line leaves half of the allowance for a turn."""
        return bool(self._narrow.covers(shapely.LineString([a, b])))

    def safe(self, a: Point, b: Point) -> bool:
        """Whether the line keeps the shore margin."""
        return bool(self._wide.covers(shapely.LineString([a, b])))

    def passable(self, a: Point, b: Point) -> bool:
        """As `safe`, but a boat still on its way in from the shore need only keep off the land, once it is afloat."""
        if self.safe(a, a):
            return self.safe(a, b)
        return bool(self._open.covers(shapely.LineString([a, b])) or not self._open.covers(shapely.Point(a)))


class LegFollower:
    """What is left of a boat's route, and its progress on the present leg."""

    def __init__(self, boat: BoatSettings) -> None:
        self.goal: Point | None = None
        self.heading = 0.0
        self.reached = False  # says the navigator
        self._boat = boat
        self._safe_water: SafeWater  # comes with each route
        self._ahead: deque[Point] = deque()
        self._origin: Point = (0.0, 0.0)
        self._nearest = math.inf  # to the goal, so far
        self._idle = 0.0  # seconds since then

    @property
    def end(self) -> Point | None:
        return self._ahead[-1] if self._ahead else self.goal

    def path(self, position: Point) -> list[Point]:
        """What is left to drive."""
        return [position, *([self.goal] if self.goal else []), *self._ahead]

    def remaining(self, position: Point) -> float:
        """Metres left to drive."""
        return sum(math.dist(a, b) for a, b in pairwise(self.path(position)))

    def clear(self) -> None:
        self.goal = None
        self._ahead.clear()

    def extend(self, start: Point, waypoints: Iterable[Point], safe_water: SafeWater) -> None:
        """Add a route that begins at `start`, cut into legs that the navigator takes."""
        self._safe_water = safe_water
        for a, b in pairwise([start, *waypoints]):
            pieces = max(1, math.ceil(math.dist(a, b) / self._boat.leg))
            self._ahead.extend((x, y) for x, y in np.linspace(a, b, pieces + 1)[1:].tolist())

    def steer(self, position: Point, seconds: float) -> Step:
        """What to do, now that the boat is here after another `seconds`."""
        if self.goal is None:
            return self._next_leg(position) if self._ahead else Step.CARRY_ON
        distance = math.dist(position, self.goal)
        self._idle += seconds
        if distance < self._nearest - PROGRESS_METRES:
            self._nearest, self._idle = distance, 0.0
        if distance <= self._boat.arrival_radius or self.reached:
            return self._hand_over(position, distance) if self._ahead else self._stay(distance)
        if self._strayed(position, self.goal):
            return Step.OFF_COURSE
        return Step.BLOCKED if self._idle > self._boat.stall_seconds else Step.CARRY_ON

    def _stay(self, distance: float) -> Step:
        self._nearest, self._idle = distance, 0.0
        return Step.ARRIVED

    def _hand_over(self, position: Point, distance: float) -> Step:
        """Cut the corner only over safe water. Otherwise carry on to the goal, from which the next leg is safe."""
        if self._safe_water.comfortable(position, self._ahead[0]):
            return self._next_leg(position)
        if not (self.reached or distance < PROGRESS_METRES or self._idle > LINGER_SECONDS):
            return Step.CARRY_ON
        if distance < PROGRESS_METRES or self._safe_water.passable(position, self._ahead[0]):
            return self._next_leg(position)
        return Step.BLOCKED if self.reached or self._idle > self._boat.stall_seconds else Step.CARRY_ON

    def _next_leg(self, position: Point) -> Step:
        self.goal, self._origin = self._ahead.popleft(), position
        self.heading = math.atan2(self.goal[1] - position[1], self.goal[0] - position[0])
        self.reached, self._nearest, self._idle = False, math.dist(position, self.goal), 0.0
        return Step.NEXT_LEG

    def _strayed(self, position: Point, goal: Point) -> bool:
        east, north = position[0] - self._origin[0], position[1] - self._origin[1]
        along = east * math.cos(self.heading) + north * math.sin(self.heading)
        across = north * math.cos(self.heading) - east * math.sin(self.heading)
        off = math.hypot(across, min(along, 0.0))
        return off > max(self._safe_water.allowance, 1.0) and not self._safe_water.safe(position, goal)
