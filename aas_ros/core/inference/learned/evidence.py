"""The evidence for a process, with its mean, trends and variance integrated out.

This is the normal–inverse-gamma model in its vague limit (δ → ∞, a = b = 0), which gives Student-t predictions and
results that do not depend on units or offset. One factorisation serves every trend and every warp.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from aas_ros.core.arrays import Array
from aas_ros.core.inference.model import Model

BASIS = 3  # the first columns of a process are 1, hours and nearness to shore; the warped values follow
OFF = 1e14  # a prior precision that holds a coefficient at zero

# (prior standard deviation in units of the field's, prior probability)
TIME_TRENDS = ((0.0, 0.8), (1.5, 0.2))  # change over the survey so far
SHORE_TRENDS = ((0.0, 0.5), (2.0, 0.5))

# (centre, width, prior probability) of g = width · asinh((u − centre) / width), on standardised readings u.
# It is a logarithm far from its centre: so a centre below the readings allows for high plumes, and so on.
IDENTITY = (0.0, 1e6, 0.4)
WARPS = (IDENTITY, (0.0, 1.0, 0.1), (-2.0, 1.0, 0.125), (-0.8, 0.5, 0.125), (2.0, 1.0, 0.125), (0.8, 0.5, 0.125))


class Fit(NamedTuple):
    """For P processes, T trends and W warps."""

    log_weight: Array  # (P, T, W) evidence, times the prior of the trend and the warp
    coefficients: Array  # (P, T, BASIS, W)
    covariance: Array  # (P, T, BASIS, BASIS) of the coefficients, at unit scale
    variance: Array  # (P, T, W) the scale σ²


class TrendsAndWarps:
    """The trends and warps that a model leaves open, standardised on the readings at one fit."""

    def __init__(self, model: Model, values: Array, hours: Array, limit: float, has_shore: bool) -> None:
        self.model = model
        self.centre = float(values.mean() if model.mean is None else model.mean)
        self.spread = float(np.sqrt(np.mean((values - self.centre) ** 2)))
        if self._is_flat(values):  # any scale fits flat water, so take one that is small beside the limit
            self.spread = 0.01 * abs(limit - self.centre) or 1.0
        self.scale_is_known = model.std is not None or bool(model.noise_std)

        free_mean, duration = model.mean is None, float(np.ptp(hours))
        in_time = [(std / duration, p) for std, p in TIME_TRENDS] if free_mean and duration else [(0.0, 1.0)]
        in_space = SHORE_TRENDS if free_mean and has_shore else [(0.0, 1.0)]
        trends = np.array(list(product(in_time, in_space)))
        slopes = 1 / np.maximum(trends[:, :, 0] ** 2, 1 / OFF)
        self._precision = np.insert(slopes, 0, 0.0 if free_mean else OFF, axis=1)[:, None] * np.eye(BASIS)
        warps = np.array(WARPS if free_mean and not self.scale_is_known else [IDENTITY])
        self.warp_centres, self.warp_widths = warps[:, 0], warps[:, 1]
        self._log_prior = np.log(trends[:, :, 1] * np.sqrt(slopes)).sum(1)[:, None] + np.log(warps[:, 2])

    def standardise(self, values: Array | float) -> Array:
        return (np.asarray(values) - self.centre) / self.spread

    def columns(self, values: Array, hours: Array, shore: Array) -> Array:
        warped = self.warp_widths * np.arcsinh(self._from_centres(values))
        return np.column_stack([np.ones(len(values)), hours, shore, warped])

    def freedom(self, count: int) -> int:
        return count - (self.model.mean is None)

    def fit(self, products: Array, half_log_dets: Array, nuggets: Array, values: Array) -> Fit:
        """`products` is (P, c, c), columnsᵀ V⁻¹ columns, and `half_log_dets` is (P,), ½ log |V|."""
        precision = products[:, None, :BASIS, :BASIS] + self._precision
        covariance = np.linalg.inv(precision)
        projected = products[:, None, :BASIS, BASIS:]
        coefficients = covariance @ projected
        residual = np.einsum("pcc->pc", products)[:, None, BASIS:] - (projected * coefficients).sum(2)
        freedom = self.freedom(len(values))
        if self.scale_is_known:
            std = self.model.std or (self.model.noise_std or 0.0) / np.sqrt(nuggets)[:, None, None]
            variance = np.broadcast_to((std / self.spread) ** 2, residual.shape)
            misfit = residual / variance
        else:
            variance, misfit = np.maximum(residual / freedom, 1.0 if self._is_flat(values) else 1e-10), 0.0
        jacobian = -0.5 * np.log1p(self._from_centres(values) ** 2).sum(0)
        volume = half_log_dets[:, None] + 0.5 * np.linalg.slogdet(precision)[1]
        log_evidence = jacobian - volume[:, :, None] - 0.5 * (freedom * np.log(variance) + misfit)
        return Fit(log_evidence + self._log_prior, coefficients, covariance, variance)

    def _from_centres(self, values: Array) -> Array:
        return (self.standardise(values)[:, None] - self.warp_centres) / self.warp_widths

    def _is_flat(self, values: Array) -> bool:
        return bool(np.abs(values - self.centre).max() <= 1e-12 * abs(self.centre))
