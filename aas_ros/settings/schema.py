"""The parameters of a mission. `None` means unset. Build them with `parse`, which validates."""

# ruff: noqa: RUF009  (every default is immutable)

from dataclasses import dataclass
from pathlib import Path

from aas_ros.settings.area import AreaSettings
from aas_ros.settings.boat import BoatSettings
from aas_ros.settings.parameter import declare
from aas_ros.settings.shore import ShoreSettings
from aas_ros.settings.sim import SimSettings
from aas_ros.settings.target import Target

MAX_BOATS = 16
# What may change during a survey, by the last part of a parameter's name:
FIXED = {"targets", "boats", "sampling", "cell", "datum", "unit"}  # never: its readings would mean something else
LIVE = {  # by `~/reload`; the rest by a restart of the node
    *("keep_out", "shore_margin", "min_depth", "above", "below", "confidence", "end_when_unflagged"),
    *("endurance_minutes", "endurance_metres", "max_samples", "reserve", "low_battery", "survey_gap_hours"),
}


@dataclass(frozen=True)
class Settings:
    confidence: float = declare(float, 0.9, "Probability needed for a verdict", low=0.5, high=1, strict=True)
    policy: str = declare(str, "auto", "Rule that picks goals, such as `auto`, `aas`, `lse` or `lawnmower`")
    seed: int = declare(int, 0, "Seed of the policy", low=0)
    sampling: str = declare(str, "under_way", "Read all the time, or only at stops", choices=("under_way", "stop"))
    settle_seconds: float | None = declare(
        float, None, "`stop`: wait before reading. Unset: three response times", "s", low=0
    )
    sample_seconds: float = declare(float, 10.0, "`stop`: time spent reading", "s", low=0, strict=True)
    max_samples: int | None = declare(int, None, "Budget per trip in stops, or in track segments under way", low=1)
    end_when_unflagged: float = declare(
        float, 0.5, "Go home once fewer positive regions than this are expected to be unflagged. 0: never", low=0
    )
    survey_gap_hours: float = declare(
        float, 4.0, "This long after the last reading, `~/start` begins a new survey", "h", low=0, strict=True
    )
    bar_seconds: float = declare(float, 300.0, "How long an aborted goal stays barred", "s", low=0)
    separation: float = declare(float, 20.0, "Distance between the goals of two boats", "m", low=0)
    map_frame: str = declare(str, "map", "Frame of goals, grids and markers")
    log_dir: Path | None = declare(Path, None, "Folder of the mission logs. A real mission needs one")
    area: AreaSettings = AreaSettings()
    targets: tuple[Target, ...] = ()
    boats: tuple[BoatSettings, ...] = (BoatSettings(),)
    sim: SimSettings = SimSettings()
    shore: ShoreSettings = ShoreSettings()

    @property
    def under_way(self) -> bool:
        return self.sampling == "under_way"

    @property
    def settling(self) -> float:
        """Seconds from arriving at a stop to its first reading."""
        slowest = max((target.settling for target in self.targets), default=0.0)
        return slowest if self.settle_seconds is None else self.settle_seconds
