"""The search: tell it readings, read its verdicts, ask it where to go."""

from typing import Any

import numpy as np
import shapely

from aas_ros.core.arrays import Array, spread_out
from aas_ros.core.errors import InputError
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.model import Model
from aas_ros.core.inference.verdicts import Assessment
from aas_ros.core.planning import designs
from aas_ros.core.planning.boat import Boat
from aas_ros.core.planning.planner import Planner
from aas_ros.core.planning.policies.base import Policy
from aas_ros.core.regions import Regions

MAX_BATCH = 500


class AreaSearch(Assessment):
    """Finds the regions whose mean is `above` (or `below`) a limit. The caller owns the loop of `ask` and `tell`.

    `water` is where a boat may go, by default the union of the regions. `accuracy` is the standard deviation of an
    offset shared by all readings, and `drift` that of its change in an hour.
    """

    def __init__(
        self,
        regions: Regions,
        *,
        above: float | None = None,
        below: float | None = None,
        confidence: float = 0.9,
        model: Model | None = None,
        candidates: Any = None,
        policy: str | Policy = "auto",
        boat: Boat | None = None,
        seed: int | None = 0,
        water: shapely.Geometry | None = None,
        accuracy: float = 0.0,
        drift: float = 0.0,
    ) -> None:
        super().__init__(regions, above, below, confidence, model or Model(), accuracy, drift)
        self.planner = Planner([self], boat=boat, water=water, policy=policy, candidates=candidates, seed=seed)

    @property
    def candidates(self) -> Array:
        return self.planner.candidates

    def ask(self, position: Any = None, count: int | None = None) -> Array:
        """The next point to read; with a boat at `position`, the next waypoint on the way there.

        With `count`, that many points to read together, as a (count, d) array.
        """
        if count is not None:
            return self.planner.batch(_checked_count(count))
        if self.planner.boat is not None and position is None:
            if not self.count:
                raise InputError("with a boat, ask needs the boat's position")
            position = self.readings.nodes.centres[-1]
        plan = self.planner.plan(position)
        if plan is None:
            raise InputError("no candidate can be reached by water from the boat's position")
        return plan.waypoints[0]

    def design(self, count: int, criterion: str = "mi") -> Array:
        """`count` stations among the candidates that best map the whole field, whatever the limit."""
        pool, count = self.candidates, _checked_count(count)
        if len(pool) > designs.MAX_POOL:
            pool = pool[spread_out(pool, designs.MAX_POOL)]
        posterior = self.posterior
        if posterior.fitted is None:  # nothing learned yet: the pilot's kernel, at unit scale
            sites, process = Nodes(pool), posterior.process
            covariance, noise = process.site_covariance(sites, process.whiten(sites), joint=True), process.nugget
        else:
            covariance, noise = posterior.predict(pool, joint=True)[1], (posterior.fitted.noise_std or 0.0) ** 2
        return pool[designs.select(covariance, noise, count, criterion)]


def _checked_count(count: Any) -> int:
    if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_BATCH:
        raise InputError(f"count must be a whole number from 1 to {MAX_BATCH}, not {count!r}")
    return int(count)
