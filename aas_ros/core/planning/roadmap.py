"""Travel distances between candidates, by water."""

from functools import cached_property, lru_cache

import numpy as np
from scipy.spatial import cKDTree

from aas_ros.core.arrays import Array
from aas_ros.core.routes import Graph, Router, path_length

LINKS = 20  # on a lattice these give sixteen headings, so distances are at most 3% too long
FEW_SITES = 200  # up to this many are linked to all that they see, so distances between them are exact


class Roadmap:
    """Prices every site at once, on a graph of the sites and the water's corners. It never underestimates."""

    def __init__(self, router: Router, sites: Array) -> None:
        self.router, self.sites = router, sites
        self._points = np.vstack([sites, router.corners])
        self._tree, self._site_tree = cKDTree(self._points), cKDTree(sites)
        self._distances = lru_cache(maxsize=256)(self._search)
        self.nearest_to_centres = lru_cache(maxsize=1)(lambda regions: self.nearest(regions.centres))

    def distances(self, point: Array) -> Array:
        """Metres from `point` to each site; infinite where there is no route."""
        return self._distances(*point.tolist())

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """For each of (n, 2) points, the straight distance to the nearest site, and that site's index."""
        return self._site_tree.query(points)

    def between(self) -> Array:
        """(sites, sites) metres from each site to each."""
        return self._graph.from_each(np.arange(len(self.sites)))[:, : len(self.sites)]

    @cached_property
    def spacing(self) -> float:
        """The usual distance from a site to the next."""
        gaps = self._site_tree.query(self.sites, [2])[0]
        usable = gaps[np.isfinite(gaps) & (gaps > 0)]
        return float(np.median(usable)) if len(usable) else 1.0

    @cached_property
    def neighbours(self) -> Array:
        """(sites, 8) the nearest sites to each that a straight leg reaches; −1 where it does not."""
        count = len(self.sites)
        near = self._site_tree.query(self.sites, list(range(2, 10)))[1]
        near[near == count] = -1
        if not self.router.is_convex:
            near[~self.router.covers(self.sites[:, None], self.sites[near])] = -1
        return near

    def _search(self, x: float, y: float) -> Array:
        way_in = self.router.way_in((x, y))
        if way_in is None:
            return np.full(len(self.sites), np.inf)
        lead = np.vstack([(x, y), way_in])
        if self.router.is_convex:
            return path_length(lead) + np.linalg.norm(self.sites - lead[-1], axis=1)
        lengths, near = self._tree.query(lead[-1], list(range(1, min(2 * LINKS, len(self._points)) + 1)))
        seen = self.router.covers(lead[-1], self._points[near]) | (lengths == 0)
        corners, to_corners = self.router.corners_seen(lead[-1])
        entries, first = np.unique(np.append(near[seen], corners + len(self.sites)), return_index=True)
        distances = self._graph.shortest(entries, np.append(lengths[seen], to_corners)[first])[0]
        return path_length(lead) + distances[: len(self.sites)]

    @cached_property
    def _graph(self) -> Graph:
        points, first_corner = self._points, len(self.sites)
        near = self._tree.query(points, list(range(1, min(LINKS + 1, len(points)) + 1)))[1]
        pairs = np.sort(np.column_stack([np.arange(len(points)).repeat(near.shape[1]), near.ravel()]), axis=1)
        pairs = np.column_stack(np.divmod(np.unique(pairs @ [len(points), 1]), len(points)))
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        legs = [pairs[self.router.covers(points[pairs[:, 0]], points[pairs[:, 1]])]]
        legs.append(self.router.corner_legs + first_corner)
        linked = np.setdiff1d(np.arange(first_corner), legs[0])  # hidden from all its neighbours
        if first_corner <= FEW_SITES:
            linked, pairs = np.arange(first_corner), np.column_stack(np.triu_indices(first_corner, 1))
            legs.append(pairs[self.router.covers(points[pairs[:, 0]], points[pairs[:, 1]])])
        for site in linked:
            corners = self.router.corners_seen(points[site])[0]
            legs.append(np.column_stack([np.full(len(corners), site), corners + first_corner]))
        return Graph(points, np.vstack(legs))
