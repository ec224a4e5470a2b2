"""The reasons for leaving a reading out, and the rules that need nothing but the reading itself.

Those rules are final, and apply as a reading is logged. All that depends on other readings is in `screening.py`.
"""

import math
from typing import Any, TypeVar

import numpy as np

from aas_ros.settings import Target

# Final. A mission log holds these words.
NOT_A_NUMBER = "not a number"
IN_AIR = "sonde in air"
OUT_OF_RANGE = "outside the valid range"
NO_POSITION = "no position"
REPEATED = "time already covered"
BETWEEN_STOPS = "between stops"
PAUSED = "mission paused"
ADRIFT = "boat disarmed or adrift"
HALTED = "boat halted by a fault"
AT_HOME = "boat at home"
ON_LAND = "position on land"
SETTLING = "probe settling after a break"
# Final, for the rows of a recorded survey.
NO_TIME = "no time"
GPS_GLITCH = "GPS glitch"
OUTSIDE = "outside the area"
DUPLICATE = "also in another file"
OUTSIDE_WINDOW = "outside the time window"
OUTSIDE_BAND = "outside the depth band"
# Judged again whenever there are more readings.
IMPOSSIBLE = "impossible value"
OFFLINE = "probe offline (exactly 0)"
STUCK = "stuck value"
SPIKE = "lone spike"
EXCURSION = "jumped and came back"
MISSING = "missing-value code"  # only in version 1 logs
JUDGED_AGAIN = frozenset({MISSING, OFFLINE, STUCK, SPIKE})  # version 1 logs give these as if they were final

EXPLANATIONS = {
    NOT_A_NUMBER: "The sensor or the file gave no number.",
    IN_AIR: "The sonde was out of the water, or had not yet settled after going back in.",
    OUT_OF_RANGE: "The reading is outside the range that was stated to be valid.",
    NO_POSITION: "There was no good position at the time of the reading.",
    REPEATED: "The reading came out of order, came twice, or is from a recording that was played again.",
    BETWEEN_STOPS: "The mission reads only at stops, and the boat was on its way or the probe was still settling.",
    PAUSED: "The mission was paused, so the sonde may have been out of the water.",
    ADRIFT: "Neither the search nor an operator was driving the boat, so the sonde may have been out of the water.",
    HALTED: "A fault had stopped the boat, so the sonde may have been out of the water.",
    AT_HOME: "The boat had come home, so the sonde may have been out of the water.",
    ON_LAND: "The position is outside the outline of the water.",
    SETTLING: "The probe had not had time to settle after a break, and read far from what it read before it.",
    NO_TIME: "The row has no time, though the others have.",
    GPS_GLITCH: "The position leaps away from the track faster than any boat could.",
    OUTSIDE: "The position is well outside the outline of the water.",
    DUPLICATE: "An earlier file has the same time, place and value, so it counts once.",
    OUTSIDE_WINDOW: "The reading was taken outside the chosen times.",
    OUTSIDE_BAND: "The sonde was not known to be within the chosen depths.",
    IMPOSSIBLE: "No water gives this value, or it is wildly apart from all others, as an error code is.",
    OFFLINE: "The readings dropped to exactly 0 at a stroke, and other readings of the water there contradict them.",
    STUCK: "The value did not change while the boat moved, and the passes beside it read otherwise.",
    SPIKE: "The value leapt and came straight back, and other readings of the water there show nothing like it.",
    EXCURSION: "The readings jumped and later jumped back, as in air, and others of the water there contradict them.",
}
LARGEST = 1e30  # loggers write the largest float for "no value"

Numbers = TypeVar("Numbers", float, np.ndarray)


def faults(target: Target, value: Numbers, x: Numbers, since_dry: Numbers) -> dict[str, Any]:
    """Whether each final reason applies to one reading, or to each of an array. The first that applies is given.

    `x` is NaN without a position, and `since_dry` is the seconds since the sonde was last in air.
    """
    low, high = target.valid_range or (-math.inf, math.inf)
    return {
        NOT_A_NUMBER: (value != value) | (abs(value) > LARGEST),
        IN_AIR: (since_dry == 0) | (since_dry < target.settling),  # the probe remembers the air
        OUT_OF_RANGE: (value < low) | (value > high),
        NO_POSITION: x != x,
    }


def fault(target: Target, value: float, x: float = 0.0, since_dry: float = math.inf) -> str:
    """The final reason for leaving out one reading, or nothing. The arguments are those of `faults`."""
    return next((reason for reason, applies in faults(target, value, x, since_dry).items() if applies), "")


def impossible(target: Target, value: Numbers) -> Any:
    """Whether no water gives a value, or each of an array, for the target's quantity. A stated range overrules."""
    low, high = target.valid_range or target.quantity.possible
    return (value < low) | (value > max(high, target.saturation or high))
