"""Which of a target's usable readings to believe, judged with all the others in view."""

from dataclasses import dataclass, field

import numpy as np

from aas_ros.mission.sensors.recording import Readings
from aas_ros.mission.site import Site
from aas_ros.settings import Target


@dataclass(frozen=True)
class Screening:
    """Each array has one entry per reading. A reading is believed unless it is doubtful or rejected."""

    at_least: np.ndarray  # read at the top of the sensor's range
    doubtful: np.ndarray  # left out of the model, but it withholds any verdict that it would overturn
    rejected: dict[str, np.ndarray] = field(default_factory=dict)  # masks by reason; none overlaps another
    notes: tuple[str, ...] = ()  # what was assumed of the sensor, as sentences for the report

    @property
    def believed(self) -> np.ndarray:
        return ~np.logical_or.reduce([self.doubtful, *self.rejected.values()])


def screen(readings: Readings, target: Target, site: Site) -> Screening:
    """A function of its arguments alone, so that a live mission, its log and a table of its readings agree."""
    at_least = readings.values >= (np.inf if target.saturation is None else target.saturation)
    return Screening(at_least, np.zeros(len(at_least), bool))
