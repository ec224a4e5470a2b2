"""When a sonde was in air, from its conductivity in any unit."""

import re

import numpy as np
from scipy import ndimage

AIR_MICROSIEMENS = 5.0  # per cm; rain and the softest lakes conduct more
JUMP = 500  # leaving the water divides conductivity by more than this, which no front does within a few readings
JUMP_READINGS = 3
_UNIT = re.compile(
    r"(?<![a-z])(u|µ|μ|micro|m|milli|d|) ?(?:s|siemens|mhos?)(?: ?/ ?|[ _.·]|[ _]per[ _])?(cm|m)(?![a-z])"
)
_MICROSIEMENS = {"": 1e6, "d": 1e5, "m": 1e3, "milli": 1e3}


def in_air(conductivity: np.ndarray, heading: str) -> np.ndarray:
    """Which of (n,) readings, in the order taken, are of air. `heading` may state their unit.

    A low level alone does not show air, since a river conducts a thousandth of what the sea does. Either the unit puts
    the level below any water's, or the readings jump to it or from it.
    """
    dry = np.zeros(len(conductivity), bool)
    known = conductivity >= -1  # lower numbers are codes for a missing value
    levels = conductivity[known].clip(0)
    water = ndimage.median_filter(levels, 3).max() if len(levels) else 0  # however few rows are in water
    unit = _UNIT.search(heading.lower())
    microsiemens = _MICROSIEMENS.get(unit[1], 1) / (100 if unit[2] == "m" else 1) if unit else np.nan
    if water == 0 or water * microsiemens < 1:  # the sensor is off
        return dry
    low = (levels < water / 10) & ~(levels * microsiemens >= AIR_MICROSIEMENS)
    least = levels[levels > 0].min()
    if not least * microsiemens < AIR_MICROSIEMENS:  # no unit, or so few decimals that a river may round to zero
        nearby = ndimage.maximum_filter1d(levels, 2 * JUMP_READINGS + 1)
        jumps = low & (nearby > JUMP * levels) & (nearby > min(20 * least, water / 10))
        stretches = ndimage.label(low & (levels <= 10 * levels[jumps].max(initial=0)))[0]
        low = np.isin(stretches, stretches[jumps])
    dry[known] = low
    return dry
