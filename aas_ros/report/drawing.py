"""The geometry of maps, as SVG paths from plain data. A template turns it into markup."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from contourpy import contour_generator

from aas_ros.core.inference.rules import Limits
from aas_ros.mission.outcome import Surface, TargetOutcome, sides
from aas_ros.report import palette
from aas_ros.report.words import distance

WIDEST, NARROWEST, TALLEST, MARGIN = 800, 440, 600, 24  # of a map, in SVG units
TRACK_CORNERS = 10_000  # beyond which tracks are simplified
DOT_SPACING = 4  # SVG units within which readings share a dot
MOST_BANDS = 9


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20... that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))


class Canvas:
    """Fits `bounds` (west, south, east and north, in metres) into a picture, north up, with room for a scale bar."""

    def __init__(self, bounds: Sequence[float]) -> None:
        west, south, east, north = bounds
        self.scale = min((WIDEST - 2 * MARGIN) / (east - west), (TALLEST - 2 * MARGIN) / (north - south))
        self.width = max(round((east - west) * self.scale) + 2 * MARGIN, NARROWEST)
        self.height = max(round((north - south) * self.scale) + 3 * MARGIN, 200)
        self._middle = np.array([west + east, south + north]) / 2
        self.bar_metres = round_step(60 / self.scale)
        self.bar_label = distance(self.bar_metres)

    def place(self, points: np.ndarray) -> np.ndarray:
        """(n, 2) metres to (n, 2) SVG units."""
        return (points - self._middle) * [self.scale, -self.scale] + [self.width / 2, (self.height - MARGIN) / 2]

    def outline(self, shape: shapely.Geometry) -> str:
        """The path of polygons, to be filled by the even-odd rule."""
        rings = shapely.get_rings(shapely.get_parts(shape.simplify(0.15 / self.scale)))
        return "".join(self.line(shapely.get_coordinates(ring)[:-1]) + "Z" for ring in rings)

    def line(self, points: np.ndarray) -> str:
        """The path through (n, 2) points."""
        return path(self.place(points))

    def tracks(self, tracks: Iterable[np.ndarray]) -> str:
        """The path of several (n, 2) lines, simplified as far as their length demands."""
        lines = np.array([shapely.LineString(self.place(track)) for track in tracks if len(track) > 1], object)
        tolerance = 0.3
        while tolerance < 10 and shapely.get_num_coordinates(lines).sum() > TRACK_CORNERS:
            lines, tolerance = shapely.simplify(lines, tolerance, preserve_topology=False), 2 * tolerance
        return "".join(path(shapely.get_coordinates(line)) for line in lines)

    def gather(self, points: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(m, 2) dots in SVG units for (n, 2) points, and the mean of each dot's values."""
        placed = self.place(points)
        pixels = np.round(placed / DOT_SPACING)
        _, first, dot = np.unique(pixels[:, 0] * 1e7 + pixels[:, 1], return_index=True, return_inverse=True)
        return placed[first], np.bincount(dot, values) / np.bincount(dot)


class Band(NamedTuple):
    """The values that share a colour."""

    low: float
    high: float
    colour: str


class FieldMap(NamedTuple):
    """Paths of the estimated field."""

    bands: list[str]  # one for each colour
    limit: str  # the contours at the limits
    vague: str  # where the estimate is little better than a guess


def colour_bands(targets: Sequence[TargetOutcome]) -> list[Band]:
    """One scale for the readings and estimates of one quantity. An edge lies at a limit, and the ends are open."""
    fields = [surface.mean.ravel() for target in targets if (surface := target.estimate.surface)]
    samples = [values[np.isfinite(values)] for values in (*fields, *(target.readings[:, 3] for target in targets))]
    ends = [np.percentile(values, [0.5, 99.5]) for values in samples if len(values)] or [np.arange(2.0)]
    lowest, highest = float(np.min(ends)), float(np.max(ends))
    step = round_step(max(highest - lowest, 1e-4 * abs(highest), 1e-12) / MOST_BANDS)
    anchor = next((limit for limit in sides(targets[0].estimate.limits).values() if lowest < limit < highest), 0.0)
    first, last = math.floor((lowest - anchor) / step) + 1, math.ceil((highest - anchor) / step) - 1
    edges = [-math.inf, *(anchor + step * index for index in range(first, max(first, last) + 1)), math.inf]
    colours = [_hex(palette.ramp(share)) for share in np.linspace(0, 1, len(edges) - 1)]
    return [Band(*band) for band in zip(edges, edges[1:], colours, strict=False)]


def reading_dots(canvas: Canvas, points: np.ndarray, values: np.ndarray, bands: list[Band]) -> list[str]:
    """One path of dots for each band, from (n, 2) points and their (n,) values."""
    places, means = canvas.gather(points, values)
    band_of = np.searchsorted([band.high for band in bands], means)
    return [dots(places[band_of == index]) for index in range(len(bands))]


def field_map(canvas: Canvas, surface: Surface, limits: Limits, bands: list[Band], spread: float) -> FieldMap:
    """Filled contours of the estimate. `spread` is the standard deviation of the readings."""
    unknown = ~np.isfinite(surface.mean)
    mean, std = (
        contour_generator(
            surface.x, surface.y, np.ma.array(grid, mask=unknown), fill_type="OuterOffset", line_type="Separate"
        )
        for grid in (surface.mean, np.minimum(surface.std, 1e30))
    )

    def filled(contours: tuple) -> str:
        rings = (ring for points, cuts in zip(*contours, strict=True) for ring in np.split(points, cuts[1:-1]))
        return "".join(canvas.line(ring) + "Z" for ring in rings)

    return FieldMap(
        [filled(mean.filled(band.low, band.high)) for band in bands],
        "".join(canvas.line(np.asarray(line)) for limit in sides(limits).values() for line in mean.lines(limit)),
        filled(std.filled(vague_above(surface, spread), math.inf)),
    )


def vague_above(surface: Surface, spread: float) -> float:
    """The error past which an estimate is little better than a guess, given the `spread` of the readings."""
    return max(spread, 2 * float(np.nanmin(surface.std)))


def path(points: np.ndarray) -> str:
    """The path through (n, 2) points in SVG units."""
    return "M" + " ".join([f"{value:g}" for value in points.round(1).ravel().tolist()])


def dots(points: np.ndarray) -> str:
    """A path that shows each of (n, 2) points in SVG units, when it is stroked with round ends."""
    return "".join([f"M{x} {y}h0" for x, y in np.unique(points.round().astype(int), axis=0).tolist()])


def _hex(colour: tuple[float, float, float]) -> str:
    return "#" + bytes(round(255 * part) for part in colour).hex()
