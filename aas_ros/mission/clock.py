"""The mission's own time, which never runs backward, whatever the driver's clock does."""

import math

JUMP_SECONDS = 60.0  # a longer step between two ticks is the clock being set, not time passing


class Clock:
    """Equal to the driver's clock until that is rewound; from then on ahead of it by a constant."""

    def __init__(self, now: float = -math.inf) -> None:
        self.now = now
        self._offset = 0.0
        self._ticked = False
        self._past: list[tuple[float, float]] = []  # offset and end of each stretch before a rewind

    def is_rewind(self, time: float) -> bool:
        """Whether a tick at this `time`, on the driver's clock, would set it back."""
        return time + self._offset < self.now - 1e-3

    def tick(self, time: float) -> float | None:
        """Return the seconds that have passed, or None if the clock was set."""
        step, first = time + self._offset - self.now, not self._ticked
        self._ticked = True
        if self.is_rewind(time):
            self._past = [*self._past[-9:], (self._offset, self.now)]
            self._offset = self.now - time
            return 0.0
        if step > JUMP_SECONDS:
            self._offset = max(0.0, self.now - time)
        self.now = max(self.now, time + self._offset)
        return 0.0 if first else None if step > JUMP_SECONDS else max(step, 0.0)

    def convert(self, time: float) -> float:
        """The mission time of a measurement. One stamped just before a rewind counts as taken now."""
        time += self._offset
        return self.now if self._past and time > self.now + JUMP_SECONDS else time

    def earlier_passes(self, time: float) -> list[float]:
        """The mission times at which the driver's clock has shown this moment before."""
        passes = [(time - self._offset + offset, end) for offset, end in self._past]
        return [earlier for earlier, end in passes if earlier <= end]
