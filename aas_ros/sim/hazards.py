"""A simulated boat that booms, weed and shoals can stop, with a battery and a sounder."""

import math

import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.sim.boat import SimBoat

DEEP_METRES = 3.0
SHOAL_SLOPE = 0.05  # so that the sounder shows half a metre at 6 m from where the boat grounds
DRAUGHT_METRES = 0.2


class HinderedBoat(SimBoat):
    """Its `booms` and `shoals` are in local metres, and unknown to the mission."""

    def __init__(self, boat: SimBoat) -> None:
        vars(self).update(vars(boat))
        self.booms: list[BaseGeometry] = []
        self.shoals: list[BaseGeometry] = []
        self.in_weed = False
        self.blocked = False  # in the last step
        self.charge, self.drain = 1.0, 0.0  # 1 when full, and below 0 if it would be flat; per metre

    @property
    def depth(self) -> float:
        here = shapely.Point(self.x, self.y)
        return min([DEEP_METRES, *(DRAUGHT_METRES + SHOAL_SLOPE * shoal.distance(here) for shoal in self.shoals)])

    def step(self, seconds: float) -> None:
        if seconds <= 0:
            return
        before = self.x, self.y
        super().step(seconds)
        metres = math.dist(before, (self.x, self.y))
        solid = self.booms + self.shoals
        hit = solid and shapely.intersects(solid, shapely.LineString([before, (self.x, self.y)])).any()
        self.blocked = bool(metres and (self.in_weed or hit))
        if self.blocked:
            self.x, self.y = before
        else:
            self.charge -= self.drain * metres
