"""A planned route as a PNG picture, over the verdicts so far and the earlier track."""

from collections.abc import Sequence

import numpy as np
from matplotlib.lines import Line2D

from aas_ros.report import palette
from aas_ros.report.findings import Findings
from aas_ros.report.picture import draw_regions, draw_water, legend_entries, map_panels, png_bytes

ROUTE = "#6a3d9a"  # purple, unlike any verdict
ARROWS = 12


def route_picture(results: Sequence[Findings], points: np.ndarray, stops: np.ndarray, title: str) -> bytes:
    """One map per target, with the route through the (k, 2) `points`, and its (m, 2) `stops` numbered."""
    outcome = results[0].outcome
    titles = [f"{result.target.name}: {title}" if len(results) > 1 else title for result in results]
    figure, panels = map_panels(outcome.lake, titles)
    legs = np.diff(points, axis=0)
    longest = np.argsort(-np.linalg.norm(legs, axis=1))[:ARROWS]
    for axes, result in zip(panels, results, strict=True):
        draw_regions(axes, result)
        draw_water(axes, outcome)
        axes.plot(*points.T, color=ROUTE, linewidth=1.6, zorder=6)
        for start, leg in zip(points[longest], legs[longest], strict=True):
            arrow = {"arrowstyle": "-|>", "color": ROUTE, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", start + 0.6 * leg, start + 0.5 * leg, arrowprops=arrow, zorder=6)
        start_mark: dict = {"color": ROUTE, "marker": "s", "markeredgecolor": "white"}
        axes.plot(*points[0], **start_mark, markersize=16, zorder=7)  # shows round a stop's number
        for number, (x, y) in enumerate(stops, 1):
            disc = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": palette.TRACK}
            axes.text(x, y, str(number), size=8, ha="center", va="center", bbox=disc, zorder=8)
        key = [handle for handle in legend_entries(result)["handles"] if handle.get_label() != "start"]
        key.append(Line2D([], [], **start_mark, label="route and its start"))
        axes.legend(handles=key, loc="upper center", bbox_to_anchor=(0.5, 0), ncol=6, frameon=False, columnspacing=1.2)
    return png_bytes(figure)
