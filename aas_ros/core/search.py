"""The search: tell it readings, read its verdicts, ask it where to go."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from aas_ros.core.arrays import Array, as_points, spread_out
from aas_ros.core.errors import InputError, number, whole_number
from aas_ros.core.inference.averages import Nodes
from aas_ros.core.inference.gaussian_process import whitening
from aas_ros.core.inference.learned.covariates import Hint
from aas_ros.core.inference.learned.priors import StatedProbe
from aas_ros.core.inference.model import Model
from aas_ros.core.inference.rules import Limits
from aas_ros.core.inference.verdicts import Assessment, Sensor, few, in_blocks
from aas_ros.core.planning import designs
from aas_ros.core.planning.boat import Boat
from aas_ros.core.planning.planner import Planner
from aas_ros.core.planning.policies.base import Policy
from aas_ros.core.planning.rewards import NewFlags
from aas_ros.core.regions import Regions, check_polygon

MAX_BATCH = 500
PAIRS_AT_ONCE = 1_000_000  # of a region and a point
SCATTERED = 0.5  # pieces of water per region


class AreaSearch(Assessment):
    """Finds the regions whose mean is `above` or `below` a limit. The caller owns the loop of `ask` and `tell`.

    `water` is where a boat may go, by default the union of the regions, and `lake` is all the water, where the regions
    are only a part of it. `accuracy` is the standard deviation of an offset shared by all readings, and `drift` that
    of its change in an hour. `response_time` and `delay` apply to readings told with their trails. `lowest` is the
    least value that the quantity can have.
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
        response_time: float | None = None,
        delay: float | None = None,
        lowest: float | None = None,
        lake: shapely.Geometry | None = None,
        hints: Sequence[Hint] = (),
    ) -> None:
        if not isinstance(regions, Regions):
            raise InputError(f"regions must come from Regions.grid, .boxes or .polygons, not {type(regions).__name__}")
        for name, given, kind in (("model", model, Model), ("boat", boat, Boat)):
            if not isinstance(given, kind | None):
                raise InputError(f"{name} must be a {kind.__name__}, not {type(given).__name__}")
        for name, shape in (("water", water), ("lake", lake)):
            if shape is not None:
                check_polygon(name, shape)
        if not isinstance(hints, list | tuple) or not all(isinstance(hint, Hint) for hint in hints):
            raise InputError("hints must be a list of Hint(name, points, values)")
        if lake is not None and regions.dimension != 2:
            raise InputError("a lake needs regions on a map (two dimensions)")
        lags = {"response_time": response_time, "delay": delay}
        sensor = Sensor(
            StatedProbe(*(None if lag is None else number(name, lag, at_least=0) for name, lag in lags.items())),
            number("accuracy", accuracy, at_least=0),
            number("drift", drift, at_least=0),
            -np.inf if lowest is None else number("lowest", lowest),
        )
        model, seed = model or Model(), None if seed is None else whole_number("seed", seed, 0)
        lake = lake if lake is not None or model.is_fixed else _implied_lake(regions, water)
        super().__init__(regions, Limits.checked(above, below), confidence, model, sensor, lake, hints)
        self.planner = Planner([self], boat=boat, water=water, policy=policy, candidates=candidates, seed=seed)

    @property
    def candidates(self) -> Array:
        return self.planner.candidates

    def ask(self, position: Any = None, count: int | None = None) -> Array:
        """The next point to read; with a boat at `position`, the next waypoint on the way there.

        With `count`, that many points to read together, as a (count, d) array.
        """
        if count is not None:
            return self.planner.batch(whole_number("count", count, 1, MAX_BATCH))
        if self.planner.boat is not None and position is None:
            if not self.count:
                raise InputError("with a boat, ask needs the boat's position")
            position = self.readings.nodes.centres[-1]
        plan = self.planner.plan(position)
        if plan is None:
            raise InputError("no candidate can be reached by water from the boat's position")
        return plan.waypoints[0]

    def expected_reward(self, points: Any, joint: bool = False) -> Array:
        """Equation 29 summed over the unflagged regions: for a reading at each point or, if `joint`, at them all."""
        points = as_points("points", points, self.regions.dimension)
        process, unflagged = self.posterior.process, ~self.state.flagged
        reward, totals = NewFlags(self.threshold), []
        for block in [few(points)] if joint else in_blocks(points, PAIRS_AT_ONCE // len(self.regions) + 1):
            sites = Nodes(block)
            whitened = process.whiten(sites)
            with_regions = process.region_covariance(sites, whitened)[unflagged]
            among = process.site_covariance(sites, whitened, joint)
            if joint:
                whiten = whitening(among + process.nugget * np.eye(len(block)))
                nu_squared = ((with_regions @ whiten.T) ** 2).sum(1, keepdims=True)
            else:
                nu_squared = with_regions**2 / (among + process.nugget)
            explained = np.minimum(nu_squared / self.unit_variance[unflagged, None], 1)
            totals.append(reward(self.state.z[unflagged, None], explained).sum(0))
        return totals[0][0] if joint else np.concatenate(totals)

    def design(self, count: int, criterion: str = "mi") -> Array:
        """`count` stations among the candidates that best map the whole field, whatever the limit."""
        pool, count = self.candidates, whole_number("count", count, 1, MAX_BATCH)
        if len(pool) > designs.MAX_POOL:
            pool = pool[spread_out(pool, designs.MAX_POOL)]
        posterior = self.posterior
        if posterior.fitted is None:  # nothing learned yet: the pilot's kernel, at unit scale
            sites, process = Nodes(pool), posterior.process
            covariance, noise = process.site_covariance(sites, process.whiten(sites), joint=True), process.nugget
        else:
            covariance, noise = posterior.predict(pool, joint=True)[1], (posterior.fitted.noise_std or 0.0) ** 2
        return pool[designs.select(covariance, noise, count, str(criterion))]


def _implied_lake(regions: Regions, water: shapely.Geometry | None) -> shapely.Geometry | None:
    """The regions with the boat's water. Small, scattered regions are taken to lie in open water, with no shore."""
    if regions.dimension != 2:
        return None
    lake = regions.water if water is None else regions.water.union(water)
    in_pieces = shapely.get_num_geometries(lake) > max(1, SCATTERED * len(regions))
    return None if in_pieces and water is None else lake
