"""What a mission writes down. Its verdicts and each boat's state are a function of these, in order.

Places are in local metres, rounded to the millimetre so that they come back from the log's degrees exactly.
"""

from dataclasses import dataclass, field
from typing import Any

from shapely.geometry.base import BaseGeometry

EARLIER = ""  # in place of a boat's name: the reading is from an earlier survey
OBSTACLE, SHALLOWS = "obstacle", "shallows"


@dataclass(slots=True)
class Sample:
    """One raw reading, where it was taken (NaN if unknown), and why it is of no use if it is not."""

    time: float
    boat: str
    target: str
    x: float
    y: float
    value: float
    rejected: str = ""  # the reason; empty if accepted


@dataclass(slots=True)
class Place:
    """A point of a boat's track. The first of a trip is its home."""

    time: float
    boat: str
    x: float
    y: float
    used: float  # seconds of budget, over all its trips


@dataclass(slots=True)
class Launch:
    """The boat begins another trip, with a fresh budget."""

    time: float
    boat: str


@dataclass(slots=True)
class Charge:
    time: float
    boat: str
    charge: float  # 0 to 1, as the battery's monitor shows it


@dataclass(slots=True)
class Recall:
    """The boat is to go home. With no reason, it no longer has to."""

    time: float
    boat: str
    reason: str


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


@dataclass(slots=True)
class Revision:
    """A change to the settings or the keep-out zones."""

    time: float
    summary: str  # in words
    settings: dict[str, Any] = field(default_factory=dict)  # the mission file's, by dotted name; None is unset
    overrides: dict[str, Any] = field(default_factory=dict)  # a client's, which go over the file's
    zones: dict[str, BaseGeometry | None] = field(default_factory=dict)  # in longitude and latitude; None removes one


Record = Sample | Place | Launch | Charge | Recall | Mark | Cut | Decision | Change | Tally | Revision
