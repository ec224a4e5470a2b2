"""The picture in RViz. Each layer is one marker, however many regions there are."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
import shapely
from geometry_msgs.msg import Point, Vector3
from shapely.geometry.base import BaseGeometry
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from aas_ros.core.regions import Regions
from aas_ros.mission.status import BoatStatus
from aas_ros.report import palette
from aas_ros.ros.outputs import shapes
from aas_ros.settings import Target

OPACITY = {"flagged": 1.0, "undecided": 0.6, "clear": 0.9}  # the probability grid shows through undecided regions
COLUMNS = {"flagged": -42, "undecided": -23, "clear": -4, "readings": 15, "goal": 31, "boat": 43}  # of the legend
DOT_SPACING = 3.0
MAX_READINGS = 5000  # from which the dots are chosen
MAX_BORDERS = 2500  # regions; more borders than this hide the colours
WHITE = "#ffffff"
FILL, BORDER, SHORE, TRUTH, TRACK, DOTS, GOAL, RIM, BOAT = range(1, 10)  # layers, from the bottom
HULL = np.array([[1, 0], [-0.7, 0.6], [-0.35, 0], [1, 0], [-0.35, 0], [-0.7, -0.6]])  # two triangles, bow to the east


class Pen:
    """Makes markers. Sizes are in hundredths of the lake's longer side, so that any lake looks alike."""

    def __init__(self, frame: str, lake: BaseGeometry) -> None:
        x0, y0, x1, y1 = lake.bounds
        self.unit = max(x1 - x0, y1 - y0) / 100
        self._header = Header(frame_id=frame)  # with no stamp, a marker never waits for TF

    def draw(self, name: str, kind: int, layer: int, points: list[Point], colour: str, size: float = 0) -> Marker:
        """With no points, the marker removes its namesake."""
        scale = size * self.unit or 1.0
        marker = Marker(header=self._header, ns=name, type=kind, points=points, color=rgba(colour))
        marker.action = Marker.ADD if points or kind == Marker.TEXT_VIEW_FACING else Marker.DELETE
        marker.scale = Vector3(x=scale, y=0.0 if kind in (Marker.LINE_LIST, Marker.LINE_STRIP) else scale, z=scale)
        marker.pose.position.z = layer * self.unit / 20
        return marker

    def fill(self, name: str, layer: int, corners: list[Point], colour: str, opacity: float = 1.0) -> Marker:
        marker = self.draw(name, Marker.TRIANGLE_LIST, layer, corners, colour)
        marker.color.a = opacity
        return marker

    def outline(self, name: str, layer: int, areas: Iterable[BaseGeometry], colour: str, width: float) -> Marker:
        ends = shapes.edges([ring for area in areas for ring in shapes.rings(area)])
        return self.draw(name, Marker.LINE_LIST, layer, to_points(ends), colour, width)

    def write(self, name: str, text: str, x: float, y: float, height: float) -> Marker:
        marker = self.draw(name, Marker.TEXT_VIEW_FACING, BOAT, [], WHITE, height)
        marker.text, marker.scale.x, marker.scale.y = text, 0.0, 0.0
        marker.pose.position.x, marker.pose.position.y = float(x), float(y)
        return marker

    def dots(self, name: str, rows: np.ndarray) -> Marker:
        """Rows of (x, y, value), coloured from the lowest value to the highest."""
        marker = self.draw(name, Marker.SPHERE_LIST, DOTS, to_points(rows[:, :2]), WHITE, 1.2)
        if len(rows):
            shares = (rows[:, 2] - rows[:, 2].min()) / (np.ptp(rows[:, 2]) or 1)
            marker.colors = [ColorRGBA(r=r, g=g, b=b, a=1.0) for r, g, b in map(palette.ramp, shares.tolist())]
        return marker

    def hull(self, name: str, x: float, y: float, heading: float) -> list[Marker]:
        cos, sin = math.cos(heading), math.sin(heading)
        hull = HULL @ np.array([[cos, sin], [-sin, cos]]) * self.unit
        return [
            self.fill(name, RIM, to_points(hull * 3.3 + (x, y)), palette.TRACK),
            self.fill(name, BOAT, to_points(hull * 2.4 + (x, y)), palette.BOAT),
        ]

    def goal(self, name: str, places: Sequence[Sequence[float]]) -> list[Marker]:
        return [
            self.draw(name, Marker.SPHERE_LIST, GOAL, to_points(places), palette.GOAL, 2.4),
            self.outline(name, RIM, [shapely.Point(at).buffer(1.3 * self.unit, 4) for at in places], WHITE, 0.35),
        ]


class LakeMarkers:
    """The lake's fixed geometry, converted once."""

    def __init__(self, frame: str, lake: BaseGeometry, regions: Regions, keep_out: BaseGeometry | None) -> None:
        self.pen = pen = Pen(frame, lake)
        x0, y0, x1, y1 = lake.bounds
        self._title = ((x0 + x1) / 2, y1 + 5 * pen.unit)
        self._key = {name: ((x0 + x1) / 2 + x * pen.unit, y0 - 5 * pen.unit) for name, x in COLUMNS.items()}
        cells = shapes.simplified(regions)
        self._triangles = [to_points(shapes.triangles(cell)) for cell in cells]
        self._fixed = [
            pen.outline("borders", BORDER, cells if len(cells) <= MAX_BORDERS else [], WHITE, 0.1),
            pen.outline("shore", SHORE, [lake.simplify(pen.unit / 20)], palette.TRACK, 0.4),
            pen.outline("keep_out", SHORE, [keep_out] if keep_out else [], palette.GOAL, 0.4),
        ]

    def verdicts(self, target: Target, verdicts: np.ndarray) -> list[Marker]:
        """The lake, its regions by verdict, and the legend."""
        members = {verdict: np.flatnonzero(verdicts == verdict) for verdict in palette.VERDICTS}
        fills = [
            self.pen.fill(
                verdict, FILL, list(chain(*(self._triangles[i] for i in members[verdict]))), colour, OPACITY[verdict]
            )
            for verdict, colour in palette.VERDICTS.items()
        ]
        return [*fills, *self._fixed, *self._legend(target, {name: len(each) for name, each in members.items()})]

    def readings(self, readings: np.ndarray) -> list[Marker]:
        """Rows of (x, y, value) as dots that do not hide the track, and their entry in the legend."""
        pen, (x, y) = self.pen, self._key["readings"]
        some = readings[:: 2 ** (len(readings) // MAX_READINGS).bit_length()]  # a stride that seldom changes
        squares = np.floor(some[:, :2] / (DOT_SPACING * pen.unit)) @ [1, 1j]
        shown = some[np.unique(squares, return_index=True)[1]]
        label = f"{shown[:, 2].min():.3g} to {shown[:, 2].max():.3g}" if len(shown) else "readings"
        ramp = np.array([[x + 1.4 * step * pen.unit, y, step] for step in range(-3, 4)])
        return [pen.dots("readings", shown), pen.dots("legend", ramp), self._label("readings", label)]

    def boat(self, boat: BoatStatus, track: np.ndarray) -> list[Marker]:
        """The hull points along the last step of the track."""
        pen, line = self.pen, []
        if len(track) > 1:
            line = to_points(
                shapely.get_coordinates(shapely.linestrings(track).simplify(pen.unit / 10, preserve_topology=False))
            )
        east, north = track[-1] - track[-2] if len(track) > 1 else (1, 0)
        route = to_points(boat.route) if len(boat.route) > 1 else []
        return [
            pen.draw(f"{boat.name}/track", Marker.LINE_STRIP, TRACK, line, palette.TRACK, 0.2),
            pen.draw(f"{boat.name}/route", Marker.LINE_STRIP, GOAL, route, palette.GOAL, 0.5),
            *pen.goal(f"{boat.name}/goal", [boat.goal] if boat.goal else []),
            *(pen.hull(f"{boat.name}/hull", *boat.position, math.atan2(north, east)) if boat.position else []),
        ]

    def _legend(self, target: Target, counts: Mapping[str, int]) -> list[Marker]:
        """A title above the lake, and a row of labelled symbols below it."""
        pen, key = self.pen, self._key
        title = f"{target.name} {'below' if target.above is None else 'above'} {target.limit:g} {target.unit}"
        markers = [pen.write("legend", title.strip(), *self._title, 3.5)]
        for verdict, colour in palette.VERDICTS.items():
            swatch = to_points(shapes.triangles(shapely.box(-4, -1.7, 4, 1.7)) * pen.unit + key[verdict])
            markers.append(pen.fill("legend", FILL, swatch, colour, OPACITY[verdict]))
            markers.append(self._label(verdict, f"{counts[verdict]} {verdict}"))
        markers += [*pen.goal("legend", [key["goal"]]), self._label("goal", "goal")]
        return [*markers, *pen.hull("legend", *key["boat"], 0.0), self._label("boat", "boat")]

    def _label(self, symbol: str, text: str) -> Marker:
        x, y = self._key[symbol]
        return self.pen.write("legend", text, x, y - 4.5 * self.pen.unit, 2.5)


def numbered(markers: list[Marker]) -> list[Marker]:
    """Number the markers within each namespace: RViz refuses a repeated (namespace, id)."""
    counts: dict[str, int] = {}
    for marker in markers:
        marker.id = counts[marker.ns] = counts.get(marker.ns, -1) + 1
    return markers


def to_points(coordinates: np.ndarray | Sequence[Sequence[float]]) -> list[Point]:
    return [Point(x=x, y=y) for x, y in np.asarray(coordinates, float).tolist()]


def rgba(colour: str) -> ColorRGBA:
    red, green, blue = palette.rgb(colour)
    return ColorRGBA(r=red, g=green, b=blue, a=1.0)
