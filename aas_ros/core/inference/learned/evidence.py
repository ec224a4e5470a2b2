"""The evidence for a process, with its mean, trends and variance integrated out.

This is the normal–inverse-gamma model, vague in the mean and the variance, which gives Student-t predictions and
results that do not depend on units or offset. One factorisation serves every trend and every warp.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from aas_ros.core.arrays import Array
from aas_ros.core.inference.learned.covariates import Covariate
from aas_ros.core.inference.model import Model

OFF = 1e14  # a prior precision that holds a coefficient at zero
FLAT_SPREAD = 0.01  # of the distance to the limit: the spread that is assumed where all readings are equal
STATED_NOISE_WEIGHT = 20.0  # a stated noise counts as much as this many readings, so the tails stay heavy

# (centre, width, prior probability) of g = width · asinh((u − centre) / width), on standardised readings u.
# It is a logarithm far from its centre, so a centre below the readings allows for high plumes. The probabilities
# were set by the `lakes` benchmark.
IDENTITY = (0.0, 1e6, 0.4)
WARPS = (IDENTITY, (0.0, 1.0, 0.1), (-2.0, 1.0, 0.125), (-0.8, 0.5, 0.125), (2.0, 1.0, 0.125), (0.8, 0.5, 0.125))


class Fit(NamedTuple):
    """For P processes, T trends, W warps and B basis functions."""

    log_weight: Array  # (P, T, W) evidence, times the prior of the trend and the warp
    coefficients: Array  # (P, T, B, W)
    covariance: Array  # (P, T, B, B) of the coefficients, at unit scale
    variance: Array  # (P, T, W) the scale σ²


class TrendsAndWarps:
    """The trends and warps that a model leaves open, standardised on the readings at one fit.

    The basis is a constant and the covariates. A trend switches each of the lake's covariates on or off, and all the
    hints together, with even odds. A process's columns are the basis and then the values under each warp.
    """

    def __init__(self, model: Model, values: Array, limit: float, covariates: Sequence[Covariate]) -> None:
        self.model, self.basis_size = model, 1 + len(covariates)
        self.centre = float(values.mean() if model.mean is None else model.mean)
        self.spread = float(np.sqrt(np.mean((values - self.centre) ** 2)))
        if self._is_flat(values):
            self.spread = FLAT_SPREAD * abs(limit - self.centre) or 1.0
        free_mean = model.mean is None

        switches = [-1 if each.is_hint else number for number, each in enumerate(covariates)]
        options = [(False, True) if free_mean or switch < 0 else (False,) for switch in dict.fromkeys(switches)]
        settings = [dict(zip(dict.fromkeys(switches), on, strict=True)) for on in product(*options)]
        self.switched_on = np.array([[setting[switch] for switch in switches] for setting in settings], bool)
        precisions = np.where(self.switched_on, np.array([each.spread for each in covariates]) ** -2.0, OFF)
        self._precision = np.insert(precisions, 0, 0.0 if free_mean else OFF, axis=1)[:, None] * np.eye(self.basis_size)

        warps = np.array(WARPS if free_mean and model.std is None else [IDENTITY])
        self.warp_centres, self.warp_widths = warps[:, 0], warps[:, 1]
        self._log_prior = 0.5 * np.log(precisions).sum(1)[:, None] + np.log(warps[:, 2])

    def standardise(self, values: Array | float) -> Array:
        return (np.asarray(values) - self.centre) / self.spread

    def warped(self, values: Array) -> Array:
        """(n, W): the values under each warp."""
        return self.warp_widths * np.arcsinh(self._from_centres(values))

    def freedom(self, count: int) -> float:
        """The Student-t's degrees of freedom after `count` readings."""
        if self.model.std is not None:
            return np.inf
        return count - (self.model.mean is None) + STATED_NOISE_WEIGHT * bool(self.model.noise_std)

    def fit(self, products: Array, half_log_dets: Array, nuggets: Array, values: Array) -> Fit:
        """`products` is (P, c, c), columnsᵀ V⁻¹ columns, and `half_log_dets` is (P,), ½ log |V|.

        With basis H, prior precision Λ, warped values g, A = HᵀV⁻¹H + Λ and β = A⁻¹HᵀV⁻¹g, the residual is
        S = gᵀV⁻¹g − βᵀAβ, and the log evidence is log |Jacobian| − ½ log |V| − ½ log |A| + ½ log |Λ| + a scale's term.
        """
        size = self.basis_size
        precision = products[:, None, :size, :size] + self._precision
        covariance = np.linalg.inv(precision)
        projected = products[:, None, :size, size:]
        coefficients = covariance @ projected
        residual = np.einsum("pcc->pc", products)[:, None, size:] - (projected * coefficients).sum(2)
        jacobian = -0.5 * np.log1p(self._from_centres(values) ** 2).sum(0)
        variance, from_scale = self._scale(residual, nuggets, values, np.exp(jacobian / len(values)))
        volume = half_log_dets[:, None] + 0.5 * np.linalg.slogdet(precision)[1]
        return Fit(jacobian - volume[:, :, None] + from_scale + self._log_prior, coefficients, covariance, variance)

    def _scale(self, residual: Array, nuggets: Array, values: Array, slopes: Array) -> tuple[Array, Array]:
        """σ² and its term in the log evidence, both (P, T, W). `slopes` holds each warp's typical slope.

        A stated σ gives −S / 2σ². Otherwise σ² = (S + ν₀s₀²) / ν, and the term is ½ ν₀ log s₀² − ½ ν log σ², where
        s₀² is the variance that a stated noise implies, with the weight ν₀.
        """
        if self.model.std is not None:
            variance = np.full(residual.shape, (self.model.std / self.spread) ** 2)
            return variance, -0.5 * residual / variance
        freedom, from_prior = self.freedom(len(values)), np.zeros(())
        if self.model.noise_std:
            implied = (self.model.noise_std * slopes / self.spread) ** 2 / nuggets[:, None, None]
            residual = residual + STATED_NOISE_WEIGHT * implied
            from_prior = 0.5 * STATED_NOISE_WEIGHT * np.log(implied)
        variance = np.maximum(residual / freedom, 1.0 if self._is_flat(values) else 1e-10)
        return variance, from_prior - 0.5 * freedom * np.log(variance)

    def _from_centres(self, values: Array) -> Array:
        return (self.standardise(values)[:, None] - self.warp_centres) / self.warp_widths

    def _is_flat(self, values: Array) -> bool:
        return bool(np.abs(values - self.centre).max() <= 1e-12 * abs(self.centre))
