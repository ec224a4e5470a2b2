"""From each region's probability to its verdict: a verdict needs evidence by water, and its own readings' consent."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from aas_ros.core.arrays import Array
from aas_ros.core.errors import InputError, number
from aas_ros.core.inference.support import OwnReadings

INFORMED = 0.01  # the share of a region's prior variance that readings must remove before it gets a verdict
# A region's mean distance by water from the readings, in regions. Set on the waters of the `missions` benchmark.
ESTIMATE_REACH = 2.2  # for an estimate or a flag
CLEAR_REACH = 1.6  # for a clear
COVE_REACH, COVE_ENCLOSURE = 0.7, 0.4  # for a clear where land takes this share of the surroundings
EDGE_RATIO, ENTERED = 1.6, 0.55  # see `from_edges`
PLUME_DOUBT, SHORE_DOUBT = 0.1, 1.5  # see `temper`; set on the waters of that benchmark
DISTANCE_DOUBT, READ_WITHIN = 0.3, 0.4  # likewise
UNSEEN_CHANCE = 0.1  # the least chance of passing the limit that is counted for a region that cannot be cleared yet
SUREST = float(-ndtri(5e-4))  # z; no model of a lake knows more
JUST_SHORT = 0.99  # of the z that a verdict needs: where a region stands whose verdict is withheld


@dataclass(frozen=True)
class Limits:
    """A value is past the limit if it is over `above` or under `below`."""

    above: float | None
    below: float | None

    @classmethod
    def checked(cls, above: float | None, below: float | None) -> "Limits":
        if above is None and below is None:
            raise InputError("give a limit: above, below or both")
        limits = cls(
            None if above is None else number("above", above), None if below is None else number("below", below)
        )
        if limits.low >= limits.high:
            raise InputError(
                f"what lies outside a range is flagged, so below ({below:g}) must be less than above ({above:g})"
            )
        return limits

    @property
    def low(self) -> float:
        return -np.inf if self.below is None else self.below

    @property
    def high(self) -> float:
        return np.inf if self.above is None else self.above

    def past(self, values: Array) -> Array:
        """False for NaN."""
        return (values > self.high) | (values < self.low)


class Objections(NamedTuple):
    """Masks of the regions that may not have each verdict."""

    to_flag: Array
    to_clear: Array

    def __or__(self, other: "Objections") -> "Objections":
        return Objections(self.to_flag | other.to_flag, self.to_clear | other.to_clear)


def from_own_readings(own: OwnReadings, limits: Limits) -> Objections:
    """No flag where none of a region's readings is past the limit, and no clear where their mean is."""
    return Objections((own.least >= limits.low) & (own.most <= limits.high), limits.past(own.mean))


def from_unmoved_readings(own: OwnReadings, limits: Limits, overruled: Array) -> Objections:
    """No verdict against every reading taken in a region, though a lag says that they are of other water.

    A lag that is only learned may be wrong, so this stands unless it is `overruled` for the region.
    """
    all_past = (own.least > limits.high) | (own.most < limits.low)
    return Objections(from_own_readings(own, limits).to_flag & ~overruled, all_past & ~overruled)


def from_all_readings(values: Array, limits: Limits, count: int) -> Objections:
    """None of `count` regions gets a verdict by extrapolation alone, with no reading anywhere on its side."""
    past = limits.past(values)
    return Objections(np.full(count, not past.any()), np.full(count, past.all()))


def from_distance(gaps: Array, enclosure: Array) -> Objections:
    """No model can rule out a patch in water that nobody has been near, least of all in a cove."""
    return Objections(gaps > ESTIMATE_REACH, gaps > np.where(enclosure > COVE_ENCLOSURE, COVE_REACH, CLEAR_REACH))


def from_edges(gaps: Array, gaps_to_past: Array) -> Objections:
    """No clear for unread water that lies nearly as close to readings past the limit as to any others.

    The edge of the bad water may be sharp, and then it can be anywhere between them.
    """
    return Objections(np.zeros(len(gaps), bool), (gaps > ENTERED) & (gaps_to_past < EDGE_RATIO * gaps))


def temper(z: Array, enclosure: Array, gaps: Array) -> Array:
    """z / (1 + a + b · enclosure) on the harmless side, and z / (1 + c · (gap − d)⁺) on the other.

    On real water, a region that seems harmless holds a small patch more often than the model allows, and most often
    along a bank, where no boat goes. A patch also ends sooner beyond the readings than the model expects.
    """
    beyond = (gaps - READ_WITHIN).clip(0, ESTIMATE_REACH)
    return z / (1 + np.where(z < 0, PLUME_DOUBT + SHORE_DOUBT * enclosure, DISTANCE_DOUBT * beyond))


def withhold(z: Array, threshold: float, objections: Objections) -> Array:
    """Keep z = Φ⁻¹(probability) short of each verdict that is objected to, so that the two never disagree."""
    floor = max(float(ndtri(UNSEEN_CHANCE)), -JUST_SHORT * threshold)
    z = np.where(objections.to_clear, np.maximum(z, floor), z)
    return np.where(objections.to_flag, np.minimum(z, JUST_SHORT * threshold), z)
