"""What the planner needs to know of a boat."""

from dataclasses import dataclass

from aas_ros.core.errors import InputError, number


@dataclass(frozen=True)
class Boat:
    """A boat that stops `dwell` seconds for each reading, or reads under way every `reading_interval` seconds."""

    speed: float = 1.0  # m/s
    dwell: float = 0.0
    reading_interval: float | None = None
    shortest_leg: float = 0.0  # metres; its navigator would take a shorter one as done at once

    def __post_init__(self) -> None:
        number("speed", self.speed, above=0)
        number("shortest_leg", self.shortest_leg, at_least=0)
        number("dwell", self.dwell, at_least=0)
        if self.reading_interval is not None:
            number("reading_interval", self.reading_interval, above=0)
            if self.dwell:
                raise InputError("give a boat either dwell (it stops) or reading_interval (it reads under way)")

    @property
    def reading_metres(self) -> float:
        """The distance from one reading to the next under way; 0 for a boat that stops."""
        return self.speed * (self.reading_interval or 0.0)

    @property
    def under_way(self) -> bool:
        return self.reading_interval is not None
