"""The geometry of the page's pictures, as SVG paths. The template turns it into markup."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely
from contourpy import contour_generator

from aas_ros.mission.outcome import Outcome, Progress, TargetOutcome
from aas_ros.report import palette
from aas_ros.report.findings import distance

WIDTH, TALLEST, MARGIN = 800, 600, 34  # of a map, in SVG units
TRACK_CORNERS = 20_000  # beyond which tracks are simplified


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20... that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))


class Canvas:
    """Fits a lake into a picture, north up."""

    def __init__(self, outcome: Outcome) -> None:
        self.bounds = west, south, east, north = shapely.total_bounds([outcome.lake, *outcome.regions.shapes])
        self.scale = min((WIDTH - 2 * MARGIN) / (east - west), (TALLEST - 2 * MARGIN) / (north - south))
        self.width, self.height = WIDTH, max(round((north - south) * self.scale) + 3 * MARGIN, 200)
        self._middle = np.array([west + east, south + north]) / 2
        self.bar_metres = round_step(70 / self.scale)
        self.bar_label = distance(self.bar_metres)

    def place(self, points: np.ndarray) -> np.ndarray:
        return (points - self._middle) * [self.scale, -self.scale] + [self.width / 2, (self.height - MARGIN) / 2]

    def outline(self, shape: shapely.Geometry) -> str:
        rings = shapely.get_rings(shapely.get_parts(shape.simplify(0.15 / self.scale)))
        return "".join(self.line(shapely.get_coordinates(ring)[:-1]) + "Z" for ring in rings)

    def line(self, points: np.ndarray) -> str:
        return _path(self.place(points))

    def tracks(self, tracks: list[np.ndarray]) -> str:
        lines = np.array([shapely.LineString(self.place(track)) for track in tracks if len(track) > 1], object)
        tolerance = 0.3
        while tolerance < 10 and shapely.get_num_coordinates(lines).sum() > TRACK_CORNERS:
            lines, tolerance = shapely.simplify(lines, tolerance, preserve_topology=False), 2 * tolerance
        return "".join(_path(shapely.get_coordinates(line)) for line in lines)

    def dots(self, points: np.ndarray) -> str:
        return "".join(f"M{x:g} {y:g}h0" for x, y in np.unique(np.round(self.place(points) / 2) * 2, axis=0))


class Band(NamedTuple):
    low: float
    high: float
    colour: str
    path: str


class FieldMap(NamedTuple):
    bands: list[Band]
    limit: str  # the contour at the limit
    vague: str  # where the estimate is little better than a guess


def estimated_field(outcome: Outcome, target: TargetOutcome, canvas: Canvas) -> FieldMap | None:
    """Filled contours of the posterior mean, one of whose edges lies at the limit."""
    if (surface := target.estimate.surface) is None or not (wet := np.isfinite(surface.mean)).any():
        return None
    x, y, mean, std = surface.x, surface.y, np.ma.masked_invalid(surface.mean), np.ma.masked_invalid(surface.std)

    def contours(values: np.ndarray) -> Any:
        return contour_generator(x, y, values, fill_type="OuterOffset", line_type="Separate")

    def filled(values: np.ndarray, low: float, high: float) -> str:
        polygons, starts = contours(values).filled(low, high)
        rings = (ring for points, cuts in zip(polygons, starts, strict=True) for ring in np.split(points, cuts[1:-1]))
        return "".join(canvas.line(ring) + "Z" for ring in rings)

    limit = target.estimate.limit
    levels = _levels(mean[wet].min(), mean[wet].max(), limit)
    colours = [_hex(palette.ramp(share)) for share in np.linspace(0, 1, len(levels) - 1)]
    bands = [Band(a, b, colour, filled(mean, a, b)) for a, b, colour in zip(levels, levels[1:], colours, strict=False)]
    contour = "".join(map(canvas.line, contours(mean).lines(limit)))
    spread = max(float(np.std(target.readings[:, 3])) if len(target.readings) else 0.0, 2 * float(std.min()))
    vague = np.sum(std[wet & shapely.contains_xy(outcome.lake, x, y)] > spread) > 0.01 * wet.sum()
    return FieldMap(bands, contour, filled(np.ma.minimum(std, 1e30), spread, np.inf) if vague else "")


class Chart(NamedTuple):
    """Regions by verdict against minutes, stacked."""

    areas: dict[str, str]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    found: str  # in simulation: the flags that are right


def progress_chart(progress: list[Progress]) -> Chart | None:
    if len(progress) < 2 or progress[-1].minutes <= 0:
        return None
    left, right, top, bottom = 48, WIDTH - 12, 10, 190
    minutes, flagged, undecided, clear = np.array([(p.minutes, p.flagged, p.undecided, p.clear) for p in progress]).T
    last, total = minutes[-1], (flagged + undecided + clear).max()

    def curve(counts: np.ndarray) -> np.ndarray:
        return np.column_stack([left + minutes / last * (right - left), bottom - counts / total * (bottom - top)])

    edges = [curve(counts) for counts in (0 * flagged, flagged, flagged + undecided, flagged + undecided + clear)]
    layers = zip(("flagged", "undecided", "clear"), edges, edges[1:], strict=False)
    found = [p.score.found for p in progress if p.score]
    return Chart(
        {verdict: _path(np.vstack([upper, lower[::-1]])) + "Z" for verdict, lower, upper in layers},
        [(left + tick / last * (right - left), f"{tick:,g}") for tick in np.arange(0, last, round_step(last / 9))],
        [
            (bottom - tick / total * (bottom - top), f"{tick:,g}")
            for tick in np.arange(0, total + 0.5, round_step(max(total / 5, 1)))
        ],
        _path(curve(np.array(found))) if len(found) == len(progress) else "",
    )


def _levels(lowest: float, highest: float, limit: float) -> list[float]:
    step = round_step(max(highest - lowest, 1e-6 * abs(highest), 1e-12) / 11)
    anchor = limit if lowest < limit < highest else 0.0
    first, last = math.ceil((lowest - anchor) / step) - 1, math.floor((highest - anchor) / step) + 1
    return [anchor + step * index for index in range(first, last + 1)]


def _path(points: np.ndarray) -> str:
    return "M" + " ".join([f"{value:g}" for value in points.round(1).ravel().tolist()])


def _hex(colour: tuple[float, float, float]) -> str:
    return "#" + bytes(round(255 * part) for part in colour).hex()
