"""What a mission writes down. Its verdicts, tracks and budgets are a function of these, in order.

Places are in local metres, rounded to the millimetre so that they come back from the log's degrees exactly.
"""

from dataclasses import dataclass

EARLIER = ""  # in place of a boat's name: the reading is from an earlier survey
OBSTACLE, SHALLOWS = "obstacle", "shallows"


@dataclass(slots=True)
class Sample:
    """One raw reading, where it was taken (NaN if unknown), and what cleaning made of it."""

    time: float
    boat: str
    target: str
    x: float
    y: float
    value: float
    rejected: str = ""  # the reason; empty if accepted
    at_least: bool = False  # the sensor was saturated


@dataclass(slots=True)
class Place:
    """A point of a boat's track. Its first is its home."""

    time: float
    boat: str
    x: float
    y: float
    used: float  # seconds of its budget


@dataclass(slots=True)
class Mark:
    """A place that routes go round."""

    time: float
    boat: str
    kind: str  # OBSTACLE or SHALLOWS
    x: float
    y: float
    radius: float  # metres


@dataclass(slots=True)
class Cut:
    """The boat's open segments end here, as at the end of a stop."""

    time: float
    boat: str


@dataclass(slots=True)
class Decision:
    time: float
    boat: str
    action: str  # "go", "halt" or "bar"
    x: float
    y: float
    reason: str = ""


@dataclass(slots=True)
class Change:
    """A new state, of one boat or (with no name) of the whole mission."""

    time: float
    boat: str
    state: str
    reason: str


@dataclass(slots=True)
class Tally:
    """A target's verdicts have changed."""

    time: float
    target: str
    minutes: float
    readings: int
    raised: list[int]  # indices of the regions newly flagged
    dropped: list[int]  # and of those no longer flagged
    clear: int


Record = Sample | Place | Cut | Decision | Change | Tally
