"""What the user knows of the field and the sensor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aas_ros.core.arrays import finite
from aas_ros.core.errors import InputError, number
from aas_ros.core.inference.kernels import FAMILIES


@dataclass(frozen=True)
class Model:
    """A Gaussian process and its sensor noise. Whatever is left as None is learned from the readings.

    With a `length_scale` but no `aspect`, the field is the same in every direction.
    """

    kernel: str | None = None  # "matern12", "matern32", "matern52", "se" or "cauchy"
    length_scale: float | Sequence[float] | None = None  # metres, along `angle`; or one for each axis
    std: float | None = None
    noise_std: float | None = None
    mean: float | None = None
    aspect: float | None = None  # length scale along `angle` over that across it
    angle: float | None = None  # degrees anticlockwise from east

    def __post_init__(self) -> None:
        if self.kernel is not None and not (isinstance(self.kernel, str) and self.kernel in FAMILIES):
            raise InputError(f"unknown kernel {self.kernel!r}; choose from {', '.join(FAMILIES)}")
        if self.length_scale is not None:
            given = finite("length_scale", self.length_scale)
            lengths = tuple(number("length_scale", length, above=0) for length in given.ravel())
            if not lengths:
                raise InputError("length_scale must be one number, or one per axis")
            object.__setattr__(self, "length_scale", lengths if given.ndim else lengths[0])
        bounds: dict[str, dict[str, float]] = {
            "std": {"above": 0},
            "noise_std": {"at_least": 0},
            "mean": {},
            "aspect": {"above": 0},
            "angle": {},
        }
        for name, bound in bounds.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, number(name, getattr(self, name), **bound))

    @property
    def is_fixed(self) -> bool:
        """Whether nothing is left to learn."""
        parts = (self.kernel, self.length_scale, self.std, self.noise_std, self.mean)
        return all(part is not None for part in parts)

    def lengths(self, dimension: int) -> tuple[float, ...]:
        """The given length scale on each axis."""
        lengths = np.array(self.length_scale, float)
        if lengths.ndim and lengths.shape != (dimension,):
            raise InputError(f"length_scale must be one number, or {dimension} (one per axis), not {lengths.size}")
        lengths = np.full(dimension, lengths)
        lengths[1:2] /= self.aspect or 1
        return tuple(lengths.tolist())
