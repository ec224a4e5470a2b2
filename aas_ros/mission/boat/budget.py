"""One boat's time and distance."""

import math

from aas_ros.mission.history import Track
from aas_ros.settings import BoatSettings

TRUSTED_SECONDS = 60.0  # the stated speed weighs as much as this long a stretch of driving


class Budget:
    def __init__(self, boat: BoatSettings, track: Track) -> None:
        self.used = track.used  # seconds
        self._boat, self._track = boat, track
        self._driven_metres, self._driven_seconds = boat.speed * TRUSTED_SECONDS, TRUSTED_SECONDS

    def drive(self, metres: float, seconds: float) -> None:
        """Note progress along a route, to learn the real speed."""
        self._driven_metres += metres
        self._driven_seconds += seconds

    @property
    def pace(self) -> float:
        """The speed to plan with: the stated one, or less if wind, turns or a wrong setting make it so."""
        return min(max(self._driven_metres / self._driven_seconds, 0.1 * self._boat.speed), self._boat.speed)

    @property
    def minutes_left(self) -> float:
        return max(self._boat.endurance_minutes - self.used / 60, 0.0)

    @property
    def metres_left(self) -> float:
        return max((self._boat.endurance_metres or math.inf) - self._track.distance, 0.0)

    def reach(self, dwell: float = 0.0) -> float:
        """Metres that the boat can still go without touching the reserve.

        A planner charges the `dwell` of a stop as distance, which a budget in metres need not pay.
        """
        boat, usable = self._boat, 1 - self._boat.reserve
        by_time = (60 * boat.endurance_minutes * usable - self.used) * self.pace
        return min(by_time, (boat.endurance_metres or math.inf) * usable - self._track.distance + dwell * boat.speed)
