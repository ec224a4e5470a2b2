"""The picture in RViz. Each layer is one marker however many regions there are, so a new picture replaces the last."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from visualization_msgs.msg import Marker

from aas_ros.core.inference.rules import Limits
from aas_ros.core.regions import Regions
from aas_ros.mission.records import OBSTACLE, SHALLOWS, Mark
from aas_ros.mission.site import Point
from aas_ros.mission.status import BoatStatus
from aas_ros.report import palette, words
from aas_ros.ros.outputs import shapes
from aas_ros.ros.outputs.pen import BORDER, FILL, GOAL, MARKS, SHORE, TRACK, TRUTH, WHITE, Pen
from aas_ros.settings import Target

OPACITY = {"flagged": 1.0, "undecided": 0.6, "clear": 0.9}  # the probability grid shows through undecided regions
KEEP_OUT = "keep_out"
HAZARDS = {KEEP_OUT: "#7b1fa2", OBSTACLE: "#7a0014", SHALLOWS: "#0050b4"}  # purple, dark red and blue
HOUSE = shapes.triangles(shapely.Polygon([(-1, -1), (1, -1), (1, 0.2), (0, 1.2), (-1, 0.2)]))
DOT_SPACING = 3.0  # in the pen's units
SMALLEST_MARK = 1.2  # radius, in the pen's units
MAX_READINGS = 5000  # from which the dots are chosen
MAX_BORDERS = 2500  # regions; more borders than this hide the colours

# Where the legend's symbols stand, in the pen's units: east of the lake's middle, and south of its southern end.
LEGEND = {
    **{name: (x, 5) for name, x in zip(palette.VERDICTS, (-42, -24, -6), strict=True)},
    **{"readings": (11, 5), "goal": (25, 5), "home": (35, 5), "boat": (45, 5)},
    "truth": (-33, 15),
    **{name: (x, 15) for name, x in zip(HAZARDS, (-6, 11, 25), strict=True)},
}


def _limit(target: Target) -> str:
    return words.past(Limits(target.above, target.below), target.unit)


def _circle(kind: str, centre: Point, radius: float) -> BaseGeometry:
    """The area of a mark. An obstacle's is cut in four, so that its outline is a crossed circle."""
    disc = shapely.Point(centre).buffer(radius, 4)
    cross = shapely.multilinestrings(np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]]) * radius + centre)
    return disc.difference(cross.buffer(radius / 1000)) if kind == OBSTACLE else disc


class Legend:
    """The title above the lake, and the places and labels of the symbols below it."""

    def __init__(self, pen: Pen, lake: BaseGeometry) -> None:
        x0, self._south, x1, self._north = lake.bounds
        self._pen, self._middle = pen, (x0 + x1) / 2

    def title(self, text: str) -> Marker:
        """Text above the lake."""
        return self._pen.write("legend", text, self._middle, self._north + 5 * self._pen.unit, 3.5)

    def place(self, symbol: str) -> Point:
        """The middle of one of the symbols in `LEGEND`, in metres."""
        east, south = LEGEND[symbol]
        return self._middle + east * self._pen.unit, self._south - south * self._pen.unit

    def swatch(self, symbol: str) -> BaseGeometry:
        """A rectangle at the symbol's place."""
        return shapely.box(*np.array([-4, -1.7, 4, 1.7]) * self._pen.unit + self.place(symbol) * 2)

    def label(self, symbol: str, text: str) -> Marker:
        """Text under a symbol."""
        x, y = self.place(symbol)
        return self._pen.write("legend", text, x, y - 4.5 * self._pen.unit, 2.5)


class LakeMarkers:
    """Draws on one lake, whose fixed geometry it converts once."""

    def __init__(self, frame: str, lake: BaseGeometry, regions: Regions) -> None:
        self.pen = pen = Pen(frame, lake)
        self._legend = legend = Legend(pen, lake)
        self._tiles = shapes.Tiles(regions.shapes, pen.detail)
        self._fixed = [
            pen.edges("borders", BORDER, self._tiles.borders(lake) if len(regions) <= MAX_BORDERS else [], WHITE, 0.1),
            pen.outline("shore", SHORE, [lake], palette.TRACK, 0.4),
            self._goal("legend", legend.place("goal")),
            self._home("legend", legend.place("home")),
            *pen.hull("legend", legend.place("boat"), 0.0),
            *(legend.label(symbol, symbol) for symbol in ("goal", "home", "boat")),
        ]

    def verdicts(self, target: Target, verdicts: np.ndarray) -> list[Marker]:
        """The lake, with its regions filled by `verdicts` (one per region), and their entries in the legend."""
        pen, legend = self.pen, self._legend
        markers = [*self._fixed, legend.title(f"{target.name} {_limit(target)}")]
        for verdict, colour in palette.VERDICTS.items():
            chosen = verdicts == verdict
            markers += [
                pen.fill(verdict, FILL, self._tiles.triangles(chosen), colour, OPACITY[verdict]),
                pen.fill("legend", FILL, shapes.triangles(legend.swatch(verdict)), colour, OPACITY[verdict]),
                legend.label(verdict, f"{chosen.sum()} {verdict}"),
            ]
        return markers

    def readings(self, readings: np.ndarray) -> list[Marker]:
        """Rows (n, 3) of x, y and value as dots that do not hide the track, and their entry in the legend."""
        pen, (x, y) = self.pen, self._legend.place("readings")
        some = readings[:: 2 ** (len(readings) // MAX_READINGS).bit_length()]  # a stride that seldom changes
        squares = np.floor(some[:, :2] / (DOT_SPACING * pen.unit)) @ [1, 1j]
        shown = some[np.unique(squares, return_index=True)[1]]
        label = f"{shown[:, 2].min():.3g} to {shown[:, 2].max():.3g}" if len(shown) else "readings"
        ramp = np.array([[x + 1.4 * step * pen.unit, y, step] for step in range(-3, 4)])
        return [pen.dots("readings", shown), pen.dots("legend", ramp), self._legend.label("readings", label)]

    def hazards(self, keep_out: BaseGeometry | None, marks: Sequence[Mark]) -> list[Marker]:
        """Outlines of the keep-out zones, obstacles and shallows. Each is in the legend only while there is one."""
        pen, legend, smallest = self.pen, self._legend, SMALLEST_MARK * self.pen.unit
        areas: dict[str, list[BaseGeometry]] = {KEEP_OUT: [keep_out] if keep_out else [], OBSTACLE: [], SHALLOWS: []}
        for mark in marks:
            areas[mark.kind].append(_circle(mark.kind, (mark.x, mark.y), max(mark.radius, smallest)))
        markers = []
        for kind, colour in HAZARDS.items():
            symbol = legend.swatch(kind) if kind == KEEP_OUT else _circle(kind, legend.place(kind), 1.7 * pen.unit)
            markers += [
                pen.outline(kind, MARKS, [shapely.union_all(areas[kind])], colour, 0.5),
                pen.outline("legend", MARKS, [symbol] if areas[kind] else [], colour, 0.5),
                legend.label(kind, kind.replace("_", " ") if areas[kind] else ""),
            ]
        return markers

    def truth(self, target: Target, positive: np.ndarray) -> list[Marker]:
        """For a simulation: the outline of the `positive` polygons, those truly past the limit, and its legend."""
        areas = [shapely.union_all(positive), self._legend.swatch("truth")]
        label = self._legend.label("truth", f"truly {_limit(target)}")
        return [self.pen.outline("truth", TRUTH, areas, palette.TRUTH, 0.45), label]

    def track(self, boat: str, track: np.ndarray) -> Marker:
        """A boat's track, from its positions (n, 2)."""
        if len(track) > 1:
            line = shapely.linestrings(track).simplify(2 * self.pen.detail, preserve_topology=False)
            track = shapely.get_coordinates(line)
        return self.pen.line(f"{boat}/track", TRACK, track, palette.TRACK, 0.2)

    def boat(self, boat: BoatStatus, latest: Sequence[Point]) -> list[Marker]:
        """A boat with its route, goal and home. It points along the last step of `latest`, the end of its track."""
        east, north = np.subtract(latest[-1], latest[-2]) if len(latest) > 1 else (1, 0)
        return [
            self.pen.line(f"{boat.name}/latest", TRACK, latest, palette.TRACK, 0.2),
            self.pen.line(f"{boat.name}/route", GOAL, boat.route, palette.GOAL, 0.5),
            self._goal(f"{boat.name}/goal", boat.goal),
            self._home(f"{boat.name}/home", boat.home),
            *self.pen.hull(f"{boat.name}/hull", boat.position, math.atan2(north, east)),
        ]

    def _goal(self, name: str, place: Point | None) -> Marker:
        return self.pen.spots(name, GOAL, [place] if place else [], palette.GOAL, 2.6)

    def _home(self, name: str, place: Point | None) -> Marker:
        return self.pen.fill(name, MARKS, HOUSE * 1.6 * self.pen.unit + place if place else [], palette.HOME)
