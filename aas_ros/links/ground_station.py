"""Texts and readings for the ground station, cut to MAVLink's sizes and paced for a slow radio."""

import math
import textwrap
import unicodedata
from typing import NamedTuple

WARNING, INFO = 4, 6  # MAV_SEVERITY
TEXT_LENGTH, NAME_LENGTH = 49, 10  # MAVROS ends a text with a zero, which takes the 50th place
TEXT_SECONDS, READING_SECONDS = 0.5, 1.0
MOST_WAITING = 20


class Text(NamedTuple):
    severity: int
    words: str


class GroundStation:
    """What waits to be sent. `elapsed` is the link's clock in seconds."""

    def __init__(self) -> None:
        self._texts: list[Text] = []
        self._readings: dict[str, float] = {}
        self._names: dict[str, str] = {}  # by target
        self._text_at = self._readings_at = -math.inf

    def add_text(self, words: str, warning: bool) -> None:
        """Queue a text. A full queue loses its oldest, and keeps warnings longest."""
        self._texts.append(Text(WARNING if warning else INFO, _shortened(_ascii(words))))
        if len(self._texts) > MOST_WAITING:
            self._texts.remove(max(self._texts, key=lambda text: text.severity))

    def add_reading(self, target: str, value: float) -> None:
        """Keep a target's latest value. Targets whose names begin alike are numbered."""
        if target not in self._names:
            name, number = _ascii(target)[:NAME_LENGTH], str(len(self._names) + 1)
            self._names[target] = name[: NAME_LENGTH - len(number)] + number if name in self._names.values() else name
        self._readings[self._names[target]] = value if abs(value) < 3e38 else math.nan  # it travels as a float32

    def due_texts(self, elapsed: float) -> list[Text]:
        """The next text, if it is time for one."""
        if not self._texts or elapsed - self._text_at < TEXT_SECONDS:
            return []
        self._text_at = elapsed
        return [self._texts.pop(0)]

    def due_readings(self, elapsed: float) -> dict[str, float]:
        """The values that came since the last were sent, by name, if it is time for them."""
        if not self._readings or elapsed - self._readings_at < READING_SECONDS:
            return {}
        readings, self._readings, self._readings_at = self._readings, {}, elapsed
        return readings


def _ascii(words: str) -> str:
    return unicodedata.normalize("NFKD", words).replace("μ", "u").encode("ascii", "ignore").decode()


def _shortened(words: str) -> str:
    return "".join(textwrap.wrap(words, TEXT_LENGTH, max_lines=1, placeholder="..."))
