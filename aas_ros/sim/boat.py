"""A simulated boat, for the in-process run and the simulation nodes alike."""

import math

LONGEST_STEP = 0.5  # seconds


class SimBoat:
    """Steers straight at its goal, as ArduPilot does. It turns at a limited rate, and slows in sharp turns."""

    def __init__(self, x: float, y: float, cruise_speed: float, turn_rate: float, heading: float = 0.0) -> None:
        self.x, self.y, self.heading = x, y, heading  # radians anticlockwise from east
        self.speed = 0.0
        self.goal: tuple[float, float] | None = None
        self.cruise_speed, self._turn_rate = cruise_speed, math.radians(turn_rate)

    def go(self, x: float, y: float) -> None:
        """Replace the goal, in local metres."""
        self.goal = (x, y)

    def step(self, seconds: float) -> None:
        """Move on by so many seconds."""
        steps = math.ceil(seconds / LONGEST_STEP)
        for _ in range(steps):
            self._move(seconds / steps)

    def _move(self, seconds: float) -> None:
        self.speed = 0.0
        if self.goal is None:
            return
        east, north = self.goal[0] - self.x, self.goal[1] - self.y
        distance = math.hypot(east, north)
        if distance < 0.01:
            self.goal = None
            return
        error = math.remainder(math.atan2(north, east) - self.heading, math.tau)
        turn = max(-self._turn_rate * seconds, min(self._turn_rate * seconds, error))
        self.heading = math.remainder(self.heading + turn, math.tau)
        self.speed = min(self.cruise_speed, distance / seconds) * max(math.cos(error - turn), 0.0) ** 2
        self.x += self.speed * seconds * math.cos(self.heading)
        self.y += self.speed * seconds * math.sin(self.heading)
