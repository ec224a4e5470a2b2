"""The parameters of the water and its regions."""

# ruff: noqa: RUF009  (every default is immutable)

from dataclasses import dataclass
from pathlib import Path

from aas_ros.settings.parameter import declare


@dataclass(frozen=True)
class AreaSettings:
    file: Path | None = declare(Path, None, "Outline of the water. Only a simulation can do without")
    name: str | None = declare(str, None, "Which polygon is the water, where the file has several")
    cell: float | None = declare(float, None, "Side of a grid region. Unset: about 100 regions", "m", low=0.1)
    grid: str = declare(
        str,
        "water",
        "`water` parts cells that land divides and joins small pieces; `squares` only clips them",
        choices=("water", "squares"),
    )
    regions: Path | None = declare(Path, None, "Named polygons to judge in place of the grid")
    keep_out: Path | None = declare(Path, None, "Polygons that no boat may enter")
    shore_margin: float = declare(float, 5.0, "Distance kept from land, islands and keep-out zones", "m", low=0)
    approach: float = declare(
        float, 200.0, "A boat at most this far outside the outline is led straight in; further out it holds", "m", low=0
    )
    datum: tuple[float, float] | None = declare(
        tuple, None, "`[latitude, longitude]` of the origin of `map`. Unset: the middle of the area", "degrees"
    )
