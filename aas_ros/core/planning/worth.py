"""What reading a region is worth on a whole trip, in flagged regions of typical area."""

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import ndtr

from aas_ros.core.arrays import Array
from aas_ros.core.inference.verdicts import Assessment
from aas_ros.core.planning.rewards import SoftFlags
from aas_ros.core.planning.roadmap import Roadmap

# Trials on the waters of the `missions` benchmark set these.
SOFTNESS = 0.5  # of the flag's step, in standard deviations
CLEAR_WEIGHT = 0.03  # a clear, against a flag
SCOUTING = 0.3  # what learning all about an unseen region leads to later, per chance that it passes the limit
TIRING_READINGS = 10.0  # in a region; with so many, more remove half the variance that the planning process expects
AT_A_REGION = 0.42  # regions further from its middle than the nearest candidate, within which a reading counts
SHARPEN = 1.4  # factor on z < 0: what little chance is left there lies in small patches, which one pass seldom flags
AIM_PAST = 0.25  # the flag's line, in standard deviations, since later readings move z
STANDING = 0.4  # added to a flagged region's z: a flag that only just stands may drop, but seldom does
UNSEEN_VARIANCE = 1 / 3  # a region with this share of its prior variance left counts as unseen


class Worth:
    """One search's view of its regions, whose chances of passing the limit are Φ(`z`).

    Removing the share ρ² of a region's variance is worth

        area × [soft flags(z, t ρ²) + SCOUTING × Φ(z) × (variance / prior variance) × t ρ²].

    t = 1 / (1 + (readings in it / TIRING_READINGS)²), because the doubt that is left in well-read water is mostly
    about the model, and another pass does not remove it. z is first moved by SHARPEN and STANDING.
    """

    def __init__(self, search: Assessment, z: Array, roadmap: Roadmap) -> None:
        self.search, self.process, self._z = search, search.posterior.process, np.where(z < 0, z * SHARPEN, z)
        self._z += STANDING * search.state.flagged
        regions = search.regions
        self._reward = SoftFlags(search.threshold + AIM_PAST, SOFTNESS, CLEAR_WEIGHT)
        self._areas = regions.volumes / regions.size**2
        radii = roadmap.nearest_to_centres(regions)[0] + AT_A_REGION * regions.resolution
        read = cKDTree(search.readings.nodes.centres).query_ball_point(regions.centres, radii, return_length=True)
        self._trust = 1 / (1 + (read / TIRING_READINGS) ** 2)
        chance, unknown = ndtr(self._z), self.process.variance / self.process.prior_variance
        self._scouting = SCOUTING * chance * unknown
        # (regions,) how much positive water a first look may turn up that nobody has planned for
        self.surprise = self._areas * chance * (1 - chance) * np.minimum(unknown / UNSEEN_VARIANCE, 1)

    def __call__(self, rows: Array, explained: Array) -> Array:
        """(..., R) worths of the R regions in `rows`, given the (..., R) shares of their variance removed."""
        explained = explained * self._trust[rows]
        return self._areas[rows] * (self._reward(self._z[rows], explained) + self._scouting[rows] * explained)
