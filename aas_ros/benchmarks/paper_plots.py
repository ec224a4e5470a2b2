"""Drawings for the paper's experiments."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from aas_ros.core.arrays import Array, lattice
from aas_ros.core.search import AreaSearch
from aas_ros.report import palette
from aas_ros.sim.fields import Field, RegionMeans

PIXELS = 60


def one_region(search: AreaSearch, field: Field, path: Path) -> None:
    figure = Figure((9, 4), dpi=100, layout="constrained")
    left, right = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2, projection="3d")
    points = _pixels(1)
    figure.colorbar(left.imshow(_square(field(*points.T)), origin="lower", extent=(0, 1, 0, 1)))
    for number, point in enumerate(search.readings.nodes.points, 1):
        left.annotate(str(number), point, ha="center", va="center", bbox={"boxstyle": "circle,pad=0.15", "color": "w"})
    left.set_title("The field, and the samples in order")
    (mean, std), x, y = search.predict(points), *map(_square, points.T)
    for side in (-2, 2):
        right.plot_surface(x, y, _square(mean + side * std), cmap="viridis", alpha=0.6)  # type: ignore[attr-defined]
    right.plot_wireframe(x, y, np.ones_like(x), color="grey", linewidth=0.5, rcount=9, ccount=9)  # type: ignore[attr-defined]
    right.set_title(f"Posterior ± 2σ; P(mean > 1) = {search.probability[0]:.2f}")
    figure.savefig(path)


def strategies(searches: dict[str, AreaSearch], field: Field, path: Path) -> None:
    figure = Figure((13, 3), dpi=100, layout="constrained")
    truth, *panels = figure.subplots(1, 1 + len(searches))
    regions, points = next(iter(searches.values())).regions, _pixels(10)
    means = RegionMeans(field, regions.shapes)(0)
    truth.imshow(means.reshape(10, 10), origin="lower", extent=(0, 10, 0, 10))
    truth.contour(*map(_square, points.T), _square(field(*points.T)), [1], colors="w", linewidths=0.8)
    _outline(truth, regions.low[means > 1], f"True means: {(means > 1).sum()} positive")
    for axes, (name, search) in zip(panels, searches.items(), strict=True):
        variance = _square(search.predict(points)[1] ** 2)
        axes.imshow(variance, origin="lower", extent=(0, 10, 0, 10), cmap="Greys", vmin=0, vmax=2)
        axes.plot(*search.readings.nodes.points.T, "k.", clip_on=False)
        _outline(axes, regions.low[search.flagged], f"{name}: {search.flagged.sum()} flagged")
    figure.savefig(path)


def recall(names: list[str], means: Array, errors: Array, runs: int, path: Path) -> None:
    figure = Figure((6.5, 4.2), dpi=100, layout="constrained")
    axes, samples = figure.subplots(), np.arange(means.shape[1])
    for name, mean, error, marker in zip(names, means, errors, "os^Dv", strict=True):
        axes.plot(samples, mean, marker=marker, markevery=10, label=name)
        axes.fill_between(samples, mean - error, mean + error, alpha=0.2)
    axes.set(xlabel="Samples", ylabel="Recall", ylim=(0, 1), title=f"Mean of {runs} runs, with its standard error")
    axes.legend(frameon=False)
    figure.savefig(path)


def _outline(axes: Axes, corners: Array, title: str) -> None:
    for x, y in corners:
        axes.add_patch(Rectangle((x, y), 1, 1, fill=False, edgecolor=palette.FLAGGED, linewidth=2))
    axes.set(xticks=[], yticks=[])
    axes.set_title(title, fontsize=10)


def _pixels(side: float) -> Array:
    return lattice(*[(np.arange(PIXELS) + 0.5) * side / PIXELS] * 2)


def _square(values: Array) -> Array:
    return values.reshape(PIXELS, PIXELS)
