"""The map as a PNG picture, for an e-mail or a slide."""

import io
import textwrap
import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from aas_ros.mission.outcome import Outcome
from aas_ros.report import palette
from aas_ros.report.change import Result
from aas_ros.report.drawing import round_step
from aas_ros.report.words import distance

WIDTH, HEADING, FOOTING = 8.0, 0.75, 0.45  # inches


def verdict_picture(results: Sequence[Result]) -> bytes:
    """One map for each target, one above the other."""
    outcome = results[0].outcome
    figure, panels = map_panels(outcome.water, [result.answer for result in results])
    for axes, result in zip(panels, results, strict=True):
        draw_regions(axes, result)
        draw_water(axes, outcome)
        axes.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncol=6,
            frameon=False,
            columnspacing=1.2,
            **legend_entries(result),
        )
    return png_bytes(figure)


def map_panels(lake: shapely.Geometry, titles: list[str]) -> tuple[Figure, list[Axes]]:
    """One empty map under each title, fitted to the lake, with a scale bar."""
    west, south, east, north = lake.bounds
    tall = float(np.clip(WIDTH * (north - south) / (east - west), 2.5, 6.0)) + 0.4
    height = len(titles) * (HEADING + tall + FOOTING)
    metres_per_inch = max((east - west) / (WIDTH - 0.8), (north - south) / (tall - 0.6))
    figure = Figure((WIDTH, height), dpi=150)
    panels = []
    for index, title in enumerate(titles):
        bottom = height - index * (HEADING + tall + FOOTING) - HEADING - tall
        axes = figure.add_axes((0, bottom / height, 1, tall / height))
        axes.set_axis_off()
        axes.set_xlim(*((west + east) / 2 + metres_per_inch * WIDTH * np.array([-0.5, 0.5])))
        axes.set_ylim(*((south + north) / 2 + metres_per_inch * (tall * np.array([-0.5, 0.5]) - 0.2)))
        heading = textwrap.fill(title, 72, max_lines=2)
        figure.text(
            0.04, (bottom + tall + HEADING / 2) / height, heading, size=12, weight="bold", va="center", parse_math=False
        )
        _draw_scale(axes, metres_per_inch)
        panels.append(axes)
    return figure, panels


def _draw_scale(axes: Axes, metres_per_inch: float) -> None:
    (left, right), (bottom, _) = axes.get_xlim(), axes.get_ylim()
    x, y, length = left + 0.35 * metres_per_inch, bottom + 0.2 * metres_per_inch, round_step(0.7 * metres_per_inch)
    axes.plot([x, x + length], [y, y], color=palette.TRACK, marker="|", linewidth=1.5)
    axes.text(x + length + 0.1 * metres_per_inch, y, distance(length), va="center")
    axes.plot(right - 0.4 * metres_per_inch, y, color=palette.TRACK, marker="^", markersize=10)
    axes.text(right - 0.55 * metres_per_inch, y, "N", va="center", ha="right", weight="bold")


def draw_regions(axes: Axes, result: Result) -> None:
    """Fill each region by its verdict or trend. Without a track, the readings are shown as dots."""
    shapes = result.outcome.regions.shapes
    order = np.argsort(-shapely.area(shapes), kind="stable")
    colours = [palette.REGIONS[result.shown_as[index]] for index in order]
    edge = 0.6 if len(shapes) < 1500 else 0.1
    paths = [_path(shape) for shape in shapes[order]]
    axes.add_collection(PathCollection(paths, facecolors=colours, edgecolors="white", linewidths=edge), autolim=False)
    if not result.outcome.tracks:
        axes.plot(*result.target.readings[:, 1:3].T, ".", color=palette.TRACK, markersize=1.2, markeredgewidth=0)


def draw_water(axes: Axes, outcome: Outcome) -> None:
    """Draw the shore, the keep-out zones and the tracks."""
    axes.add_patch(PathPatch(_path(outcome.lake), fill=False, edgecolor=palette.SHORE, linewidth=1))
    if outcome.keep_out:
        axes.add_patch(PathPatch(_path(outcome.keep_out), fill=False, edgecolor=palette.SHORE, hatch="////"))
    for track in outcome.tracks.values():
        axes.plot(*track[:: 1 + len(track) // 50_000].T, color=palette.TRACK, linewidth=0.7, alpha=0.75)
        axes.plot(*track[:1].T, "o", color=palette.HOME, markeredgecolor="white", markersize=8, zorder=6)


def legend_entries(result: Result) -> dict[str, list]:
    """Keyword arguments for `Axes.legend`."""
    counts = Counter(result.shown_as)
    swatches = {f"{counts[kind]:,} {kind}": colour for kind, colour in palette.REGIONS.items() if counts[kind]}
    handles: list = [Patch(facecolor=colour, edgecolor="0.6", label=label) for label, colour in swatches.items()]
    if result.outcome.tracks:
        handles.append(Line2D([], [], color=palette.TRACK, linewidth=0.7, label="track"))
        handles.append(Line2D([], [], color=palette.HOME, marker="o", linewidth=0, label="start"))
    return {"handles": handles}


def _path(shape: shapely.Geometry) -> Path:
    rings = shapely.get_rings(shapely.get_parts(shapely.normalize(shape)))  # holes must wind the other way
    return Path.make_compound_path(*(Path(shapely.get_coordinates(ring), closed=True) for ring in rings))


def png_bytes(figure: Figure) -> bytes:
    """The figure as a PNG file."""
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        FigureCanvasAgg(figure).print_png(picture, pil_kwargs={"compress_level": 3})
    return picture.getvalue()
