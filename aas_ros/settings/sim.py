"""The parameters of a simulation."""

# ruff: noqa: RUF009  (every default is immutable)

from dataclasses import dataclass
from pathlib import Path

from aas_ros.settings.parameter import declare

FIELD_KINDS = ("smooth", "rough", "skewed", "drifting")


@dataclass(frozen=True)
class SimSettings:
    seed: int = declare(int, 0, "Seed of the field and the noise", low=0)
    field_file: Path | None = declare(Path, None, "Measured field (`x,y,value` on a grid) for the first target")
    field_kind: str = declare(str, "smooth", "Kind of random field", choices=FIELD_KINDS)
    length_scale: float | None = declare(float, None, "Of the random field. Unset: √(lake area) / 6", "m", low=1)
    std: float | None = declare(float, None, "Of the random field. Unset: a fifth of the limit", low=0, strict=True)
    positive_share: float = declare(float, 0.2, "Share of the random field past the limit", low=0, high=1, strict=True)
    noise: float = declare(float, 0.1, "Noise of one reading, as a share of the field's spread", low=0)
    response_time: float | None = declare(
        float, None, "True time constant of the probe. Unset: the target's, or none", "s", low=0, high=600
    )
    delay: float | None = declare(
        float, None, "True delay of the probe. Unset: the target's, or none", "s", low=0, high=600
    )
    rate: float = declare(float, 1.0, "Readings per second", "Hz", low=0.2, high=1000)
    turn_rate: float = declare(float, 30.0, "Fastest turn of the boat", "degrees/s", low=10, high=360)
    speed_up: float = declare(float, 50.0, "Simulated seconds per real second, for the nodes", low=0.01, high=1000)
