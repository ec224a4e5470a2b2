"""Nodes and weights that stand in for a region's density.

A region is cut into small cells. Each piece gets 2^d nodes that share its area, centroid and second moments;
on a whole cell that is the two-point Gauss rule, exact for cubics.
"""

import numpy as np
import shapely
from numpy.polynomial.hermite_e import hermegauss
from scipy.sparse import csr_array

from aas_ros.core.arrays import Array, lattice
from aas_ros.core.inference.averages import Nodes

MAX_CELLS = 20_000  # over all regions; each still gets two cells per axis
MAX_CELLS_PER_REGION = 576


def weighted(points: Array, weights: Array, owners: Array, count: int) -> Nodes:
    """Return `count` averages, point i belonging to average `owners[i]`. Weights are normalised."""
    weights = weights / np.bincount(owners, weights, count)[owners]
    return Nodes(points, csr_array((weights, (owners, np.arange(len(points)))), shape=(count, len(points))))


def uniform(low: Array, high: Array, spacing: Array, shapes: Array | None) -> Nodes:
    """Cover boxes with (n, d) corners, or the `shapes` within them, by cells of at most `spacing` on each axis."""
    count, dimension = low.shape
    most = max(2, int(min(MAX_CELLS_PER_REGION, MAX_CELLS / count) ** (1 / dimension)))
    splits = np.ceil((high - low) / spacing - 1e-6).clip(1, most).astype(int)
    totals = splits.prod(1)
    owners = np.repeat(np.arange(count), totals)
    serial = np.arange(len(owners)) - (totals.cumsum() - totals)[owners]
    place = serial[:, None] // (splits.cumprod(1) // splits)[owners] % splits[owners]
    sides = ((high - low) / splits)[owners]
    centres, mass = low[owners] + (place + 0.5) * sides, sides.prod(1)
    spread = np.eye(dimension) * sides[:, None] / np.sqrt(12)
    if shapes is not None:
        cells = shapely.box(*(centres - sides / 2).T, *(centres + sides / 2).T)
        shapely.prepare(shapes)
        cut = np.flatnonzero(~shapely.covers(shapes[owners], cells))
        pieces = shapely.intersection(cells[cut], shapes[owners[cut]])
        mass[cut], centres[cut], covariance = _moments(pieces, centres[cut])
        spread[cut] = _square_root(covariance)
    kept = mass > 1e-9 * np.bincount(owners, mass)[owners]
    corners = lattice(*[np.array([-1.0, 1.0])] * dimension)
    points = (centres[kept, None] + corners @ spread[kept]).reshape(-1, dimension)
    return weighted(points, mass[kept].repeat(len(corners)), owners[kept].repeat(len(corners)), count)


def gaussian(means: Array, covariances: Array, spacing: Array) -> Nodes:
    """Gauss–Hermite nodes for densities with (n, d) means and (n, d, d) covariances."""
    count, dimension = means.shape
    widest = (np.sqrt(np.einsum("ndd->nd", covariances)) / spacing).max()
    nodes, weights = hermegauss(int(min(6 + 6 * widest, (4 * MAX_CELLS_PER_REGION) ** (1 / dimension), 48)))
    points = means[:, None] + lattice(*[nodes] * dimension) @ _square_root(covariances)
    mass = lattice(*[weights] * dimension).prod(1)
    return weighted(points.reshape(-1, dimension), np.tile(mass, count), np.arange(count).repeat(len(mass)), count)


def _square_root(covariances: Array) -> Array:
    values, vectors = np.linalg.eigh(covariances)
    return (vectors * np.sqrt(values.clip(0))[:, None]) @ vectors.swapaxes(1, 2)


def _moments(pieces: Array, origins: Array) -> tuple[Array, Array, Array]:
    """Area, centroid and covariance of each polygon, summed over triangles from a nearby origin to its edges."""
    parts, piece_of_part = shapely.get_parts(pieces, return_index=True)
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    is_shell = np.diff(part_of_ring, prepend=-1) > 0
    sign = np.where(shapely.is_ccw(rings) == is_shell, 1, -1)
    vertices, ring = shapely.get_coordinates(rings, return_index=True)
    edges = np.flatnonzero(ring[:-1] == ring[1:])
    owner = piece_of_part[part_of_ring[ring[edges]]]
    a, b = vertices[edges] - origins[owner], vertices[edges + 1] - origins[owner]
    area = sign[ring[edges]] * (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2
    total = csr_array((area, (owner, np.arange(len(edges)))), shape=(len(pieces), len(edges)))
    mass = total @ np.ones(len(edges))
    divisor = np.where(mass > 0, mass, 1)[:, None]
    first = total @ (a + b) / 3 / divisor
    corners = np.stack([a, b, a + b])
    second = total @ np.einsum("vei,vej->eij", corners, corners).reshape(-1, 4) / 12 / divisor
    return mass, origins + first, second.reshape(-1, 2, 2) - first[:, :, None] * first[:, None]
