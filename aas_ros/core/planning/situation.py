"""What a policy chooses from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from aas_ros.core.arrays import Array
from aas_ros.core.inference.verdicts import Assessment
from aas_ros.core.planning.boat import Boat
from aas_ros.core.planning.roadmap import Roadmap

ROUND_OFF_METRES = 1e-3


class Voyage(NamedTuple):
    """Where a boat is and how far it may go. Arrays have one entry per candidate."""

    boat: Boat
    roadmap: Roadmap
    position: Array
    travel: Array  # seconds to get there
    deadline: Array  # seconds by which it must leave there, to be home in time
    home: Array | None = None
    metres: float = np.inf  # left, the way home included
    avoid: shapely.Geometry | None = None  # no goal lies in it
    fleet: tuple[int, int] = (0, 1)  # the boat's index, and the number of boats

    def in_time(self, point: Array) -> bool:
        """Whether the boat can read at `point` and get home, along the very routes that it would drive."""
        if not np.isfinite(self.metres):
            return True
        router = self.roadmap.router
        there = router.length(self.position, point) + self.boat.dwell * self.boat.speed
        return there + (0.0 if self.home is None else router.length(point, self.home)) <= self.metres + ROUND_OFF_METRES


@dataclass
class Situation:
    searches: Sequence[Assessment]  # one per target; they share each reading's place
    candidates: Array
    allowed: Array | None  # which candidates may be the goal; None: all
    pending: Array  # places about to be read
    rng: np.random.Generator
    voyage: Voyage | None = None  # None: travel is free
    count: int = 1  # points wanted at once

    def masked(self, scores: Array) -> Array:
        """The (candidates,) scores, with −∞ for those that are not allowed."""
        return scores if self.allowed is None else np.where(self.allowed, scores, -np.inf)


class Choice(NamedTuple):
    points: Array  # to read, in order; the first is the goal
    reward: float = 0.0
    later: Array | None = None  # where it expects to read on the way and afterwards
    leg: float = np.inf  # metres after which the policy would rather choose again; set only under way
