"""The parameters of one measured quantity: its limit, its probe and its model."""

# ruff: noqa: RUF009  (every default is immutable)

import math
from dataclasses import dataclass
from pathlib import Path

from aas_ros.settings.parameter import Paths, declare
from aas_ros.settings.quantities import Quantity, recognise


@dataclass(frozen=True)
class ModelSettings:
    """The arguments of `aas_ros.Model`."""

    kernel: str | None = declare(
        str, None, "Unset: learned", choices=("matern12", "matern32", "matern52", "se", "cauchy")
    )
    length_scale: float | None = declare(float, None, "Unset: learned", "m", low=0, strict=True)
    std: float | None = declare(float, None, "Spread of the field. Unset: learned", low=0, strict=True)
    noise_std: float | None = declare(float, None, "Noise of one stop or track segment. Unset: learned", low=0)
    mean: float | None = declare(float, None, "Level of the field. Unset: learned")
    aspect: float | None = declare(float, None, "Length scale along over across. Unset: learned", low=0, strict=True)
    angle: float | None = declare(float, None, "Long axis, anticlockwise from east. Unset: learned", "degrees")


@dataclass(frozen=True)
class Target:
    """One measured quantity and its limit."""

    name: str
    above: float | None = declare(float, None, "Flag regions whose mean is above this. Give this, `below` or both")
    below: float | None = declare(float, None, "Flag regions whose mean is below this")
    unit: str = declare(str, "", "Unit of the readings and of the limit")
    column: str | None = declare(str, None, "Its column in a recorded table. Unset: the target's name")
    topic: str = declare(str, "", "Sensor topic, of any message type. Unset: `sensors/<target>`")
    field: str = declare(str, "data", "Path of the number in the message, such as `data` or `values[2]`")
    code: int | None = declare(int, None, "Where `field` is an array: the code of the wanted entry")
    code_field: str = declare(str, "parameters", "Path of the array of codes")
    timeout: float = declare(
        float, 10.0, "The boat holds after this long without a usable reading", "s", low=0, strict=True
    )
    response_time: float | None = declare(
        float, None, "Time constant of the probe (T63; T90 / 2.3). Unset: learned", "s", low=0, high=600
    )
    delay: float | None = declare(
        float, None, "Time that water takes to reach the probe, as through a pump. Unset: learned", "s", low=0, high=600
    )
    accuracy: float | None = declare(
        float, None, "Standard deviation of an offset shared by all readings. Unset: a usual sonde's", low=0
    )
    drift: float = declare(float, 0.0, "Standard deviation of the probe's drift in an hour", low=0)
    valid_range: tuple[float, float] | None = declare(tuple, None, "`[lowest, highest]` believable reading")
    saturation: float | None = declare(
        float, None, 'Top of the range, where readings count as "at least". Unset: found'
    )
    spike_steps: float = declare(
        float, 8.0, "A jump of this many usual steps that comes back is checked by place. 0: no test", low=0
    )
    stuck_seconds: float = declare(
        float, 120.0, "A value unchanged this long is checked by place. 0: no test", "s", low=0
    )
    zero_is_offline: bool = declare(bool, True, "Check exactly 0.0 by place, unless the readings faded to it")
    hints: tuple[Path, ...] | None = declare(
        Paths, None, "Earlier maps of anything related: GeoTIFFs, tables with positions or mission logs"
    )
    earlier_file: Path | None = declare(Path, None, "An earlier survey or mission log to start from")
    earlier_column: str | None = declare(str, None, "Its column of readings. Unset: the target's name")
    model: ModelSettings = ModelSettings()

    @property
    def quantity(self) -> Quantity:
        """What is measured, as far as the name, the column and the unit tell."""
        limit = self.below if self.above is None else self.above
        return recognise(f"{self.name} {self.column or ''}", self.unit, limit)

    @property
    def lowest(self) -> float:
        """The least value that the water can have."""
        return 0.0 if self.quantity.concentration else -math.inf

    @property
    def offset_std(self) -> float:
        """The stated accuracy, or else a usual sonde's at the limit."""
        if self.accuracy is not None:
            return self.accuracy
        level = max(abs(self.above or 0.0), abs(self.below or 0.0))
        return max(self.quantity.accuracy, self.quantity.relative_accuracy * level)

    @property
    def settling(self) -> float:
        """Seconds until the probe, or else a usual one, has all but forgotten other water."""
        response_time = self.quantity.response_time if self.response_time is None else self.response_time
        return 3 * response_time + (self.delay or 0.0)

    @property
    def limit(self) -> float:
        limit = self.below if self.above is None else self.above
        assert limit is not None
        return limit
