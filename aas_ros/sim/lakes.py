"""Made-up lakes, in local metres."""

import numpy as np
import shapely
from shapely import affinity

DATUM = (45.0, -93.0)  # where a lake without an outline file is put on the map


def demo_lake() -> shapely.Polygon:
    """About 400 by 300 m, with two bays and an island, and no symmetry to hide a flipped axis."""
    shore = _blob({2: (0.13, 0.5), 3: (0.15, 2.2), 5: (0.06, 0.7), 7: (0.025, 4.0)})
    island = _blob({2: (0.22, 1.9), 3: (0.08, 0.3)})
    lake = affinity.scale(shore, 185, 135, origin=(0, 0))
    return lake.difference(affinity.translate(affinity.scale(island, 30, 24, origin=(0, 0)), 40, 15))


def random_lake(seed: int, radius: float = 150.0, islands: int = 3) -> shapely.Polygon:
    """A lake with deep bays. Its islands may touch the shore or each other, which makes spits and narrows."""
    rng = np.random.default_rng(seed)

    def blob(size: float, roughness: float) -> shapely.Polygon:
        waves = {order: (roughness * rng.random() / order, rng.uniform(0, 2 * np.pi)) for order in range(2, 9)}
        return affinity.scale(_blob(waves), size, size, origin=(0, 0))

    lake = blob(radius, 0.7)
    for _ in range(islands):
        island = blob(radius * rng.uniform(0.08, 0.25), 0.9)
        lake = lake.difference(affinity.translate(island, *rng.uniform(-0.6, 0.6, 2) * radius))
    return max(shapely.get_parts(lake), key=lambda part: part.area)


def branching_lake() -> shapely.Polygon:
    """Four arms, 100 m wide and parted by spits of 20 m, that join in the west."""
    spits = [shapely.box(100, 100 + 120 * number, 700, 120 + 120 * number) for number in range(3)]
    return shapely.box(0, 0, 600, 460).difference(shapely.union_all(spits))


def _blob(waves: dict[int, tuple[float, float]]) -> shapely.Polygon:
    """A unit circle whose logarithmic radius has these waves: order → (height, phase)."""
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    radii = np.exp(sum(height * np.cos(order * angles + phase) for order, (height, phase) in waves.items()))
    return shapely.Polygon(np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]))
