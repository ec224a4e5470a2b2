"""One exact Gaussian process of unit scale, conditioned reading by reading."""

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dpotrf, dtrtri

from aas_ros.core.arrays import Array, with_room
from aas_ros.core.inference.averages import Averages, Nodes
from aas_ros.core.inference.kernels import Kernel

MIN_NUGGET = 1e-8  # keeps repeated, noise-free readings from making the covariance singular
LARGE = 200  # rows and columns


def whitening(covariance: Array) -> Array:
    """Return L⁻¹, where L Lᵀ = covariance."""
    root, failed = dpotrf(covariance, lower=True)
    if failed:  # round-off among nearly identical readings: treat them as a little noisier
        return whitening(covariance + np.eye(len(covariance)) * (MIN_NUGGET + 2 * _shortfall(covariance)))
    return dtrtri(root, lower=True)[0]


def _times_lower(lower: Array, matrix: Array) -> Array:
    """`lower @ matrix`. Using the triangle halves the work, which pays for its copies when both are large."""
    return dtrmm(1.0, lower, matrix, lower=True) if min(matrix.shape) > LARGE else lower @ matrix


def _shortfall(covariance: Array) -> float:
    return max(0.0, -np.linalg.eigvalsh(covariance)[0])


class GaussianProcess:
    """Keeps the regions' posterior up to date at the cost of one rank-one update a reading.

    With V = K + nugget·I = L Lᵀ, it stores L⁻¹ and L⁻¹ω (equation 11). Each reading brings a row of `columns`:
    its value, and whatever else is to be carried through the same linear algebra, such as a trend's basis.
    """

    def __init__(self, kernel: Kernel, nugget: float, regions: Averages, column_count: int) -> None:
        self.kernel, self.nugget, self.regions = kernel, max(nugget, MIN_NUGGET), regions
        self.prior_variance = regions.variance(kernel)  # Z, equation 13
        self.variance = self.prior_variance  # β², equation 12
        self.means = np.zeros((len(regions), column_count))  # α of each column, equation 9
        self.whitened = np.empty((0, column_count))  # L⁻¹ columns
        self.readings = Nodes(np.empty((0, len(kernel.lengths))))
        self.count = 0
        self._inverse_root, self._loadings = np.empty((0, 0)), np.empty((0, len(regions)))

    @property
    def inverse_root(self) -> Array:
        """L⁻¹: (readings, readings)."""
        return self._inverse_root[: self.count, : self.count]

    @property
    def loadings(self) -> Array:
        """L⁻¹ω: (readings, regions)."""
        return self._loadings[: self.count]

    def update(self, readings: Nodes, new: Nodes, columns: Array, in_time: Array | float = 0.0) -> None:
        """Condition on the k `new` readings, which are the last of all n `readings`, and on their (k, c) `columns`.

        `in_time` is (n, k): the covariance that change in time adds between the readings and the new ones.
        """
        old, total = self.count, len(readings)
        prior = readings.covariance(self.kernel, new) + in_time
        link = (self.inverse_root @ prior[:old]).T
        unexplained = prior[old:] - link @ link.T
        unexplained.flat[:: len(new) + 1] += self.nugget
        whiten = whitening(unexplained)
        with_regions = self.regions.covariance(self.kernel, new).T
        loadings = _times_lower(whiten, with_regions - link @ self.loadings if old else with_regions)
        whitened = whiten @ (columns - link @ self.whitened)
        earlier = -whiten @ (link @ self.inverse_root)

        self._inverse_root = with_room(self._inverse_root, total, square=True)
        self._loadings = with_room(self._loadings, total)
        self._inverse_root[old:total, :old], self._inverse_root[old:total, old:total] = earlier, whiten
        self._loadings[old:total] = loadings
        self.whitened = np.concatenate([self.whitened, whitened])
        self.means = self.means + loadings.T @ whitened
        self.variance = np.maximum(self.variance - np.einsum("kg,kg->g", loadings, loadings), 1e-14)
        self.readings, self.count = readings, total

    def replace_columns(self, columns: Array) -> None:
        """Carry other (readings, c) columns. Nothing else depends on them, so the factorisation stays."""
        self.whitened = self.inverse_root @ columns
        self.means = self.loadings.T @ self.whitened

    def whiten(self, sites: Nodes) -> Array:
        """L⁻¹ κ(X, sites): (readings, sites). Its inner products are what the readings explain (equation 7)."""
        if not self.count:
            return np.empty((0, len(sites)))
        return _times_lower(self.inverse_root, self.readings.covariance(self.kernel, sites))

    def site_covariance(self, sites: Nodes, whitened: Array, joint: bool) -> Array:
        """Equation 7: the sites' posterior covariance, or only its diagonal."""
        if joint:
            return sites.covariance(self.kernel, sites) - whitened.T @ whitened
        return (sites.variance(self.kernel) - np.einsum("nk,nk->k", whitened, whitened)).clip(0)

    def region_covariance(self, sites: Nodes, whitened: Array, rows: Array | None = None) -> Array:
        """The posterior covariance of regions with sites, (regions, sites): the bracket in equation 25."""
        if rows is None:
            return self.regions.covariance(self.kernel, sites) - self.loadings.T @ whitened
        return self.regions.take(rows).covariance(self.kernel, sites) - self.loadings[:, rows].T @ whitened
