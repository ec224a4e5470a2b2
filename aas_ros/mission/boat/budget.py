"""How far one boat can still go on its time, its distance and its battery."""

import math
from typing import NamedTuple

from aas_ros.mission.boat.track import Track
from aas_ros.mission.site import Point
from aas_ros.settings import BoatSettings

BUDGET_USED = "the budget is used up"
BATTERY_LOW = "the battery is low"
# No benchmark set these; the `field_days` benchmark tests them.
TRUSTED_SECONDS = 60.0  # the stated speed weighs as much as this long a stretch of driving
SLOWEST = 0.1  # share of the stated speed
LEAST_DRAIN_METRES = 100.0  # a fall in charge is spread over at least this far: monitors count in whole percent
DRAIN_MARGIN = 1.15
UNTRIED_MARGIN = 1.3  # further, until the boat has driven toward home: it may have gone out with the wind


class Reach(NamedTuple):
    metres: float
    limit: str  # the reason for going home once they are used


class Budget:
    """All but the seconds since the last logged place comes from the track."""

    def __init__(self, boat: BoatSettings, track: Track) -> None:
        self.boat = boat
        self.used = track.used  # seconds, over all trips
        self.measured: tuple[Point, float] | None = None  # a place, and its way home by water in metres
        self._track = track

    @property
    def minutes(self) -> float:
        """Used on this trip."""
        return (self.used - self._track.trip.used_before) / 60

    @property
    def minutes_left(self) -> float:
        return max(self.boat.endurance_minutes - self.minutes, 0.0)

    @property
    def metres_left(self) -> float:
        return max((self.boat.endurance_metres or math.inf) - self._track.trip.distance, 0.0)

    @property
    def pace(self) -> float:
        """The speed to plan with: the stated one, or less if wind, turns or a wrong setting make it so."""
        trip, speed = self._track.trip, self.boat.speed
        overall = (trip.overall.metres + speed * TRUSTED_SECONDS) / (trip.overall.seconds + TRUSTED_SECONDS)
        inbound = (trip.inbound.metres + overall * TRUSTED_SECONDS) / (trip.inbound.seconds + TRUSTED_SECONDS)
        return max(min(overall, inbound, speed), SLOWEST * speed)

    @property
    def drain(self) -> float:
        """The charge per metre to plan with."""
        trip, least = self._track.trip, LEAST_DRAIN_METRES
        overall = trip.overall.charge / max(trip.overall.charge_metres, least)
        inbound = (trip.inbound.charge + UNTRIED_MARGIN * overall * least) / (trip.inbound.charge_metres + least)
        return DRAIN_MARGIN * max(overall, inbound)

    def reach(self, dwell: float = 0.0) -> Reach:
        """How far the boat can still go without touching the reserve.

        A planner charges the `dwell` seconds of a stop as distance, which a budget in metres need not pay.
        """
        boat, trip, usable = self.boat, self._track.trip, 1 - self.boat.reserve
        by_time = 60 * (boat.endurance_minutes * usable - self.minutes) * self.pace
        metres = min(by_time, (boat.endurance_metres or math.inf) * usable - trip.distance + dwell * boat.speed)
        if trip.overall.charge > 0:
            by_charge = (trip.charge - boat.reserve) / self.drain
            if by_charge < metres:
                return Reach(by_charge, BATTERY_LOW)
        return Reach(metres, BUDGET_USED)

    def way_home(self, position: Point) -> float:
        """Metres by water: as last measured, and corrected by the straight line for the way that it has come since."""
        home = self._track.trip.home
        if home is None:
            return math.nan
        place, metres = self.measured or (home, 0.0)
        return max(metres + math.dist(position, home) - math.dist(place, home), 0.0)
