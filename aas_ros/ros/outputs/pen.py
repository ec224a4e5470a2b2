"""Single RViz markers: fills, lines, dots, text and symbols."""

import math
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import shapely
from geometry_msgs.msg import Point, Vector3
from shapely.geometry.base import BaseGeometry
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from aas_ros.report import palette
from aas_ros.ros.outputs import shapes

Coordinates = np.ndarray | Sequence[Sequence[float]]  # (n, 2), in metres

WHITE = "#ffffff"
FILL, BORDER, FIELD, SHORE, TRUTH, TRACK, DOTS, MARKS, GOAL, RIM, BOAT = range(1, 12)  # layers, from the bottom
SPACE = 0.5  # width of a space, as a share of the text's height. Without one, rviz2 draws no spaces
SPELLED = str.maketrans({"μ": "u", "°": "deg ", "‰": "ppt"})
HULL = np.array([[1, 0], [-0.7, 0.6], [-0.35, 0], [1, 0], [-0.35, 0], [-0.7, -0.6]])  # two triangles, bow to the east


class Pen:
    """Makes markers in the namespace `name`. A marker with nothing to show deletes the one that it replaces.

    Widths and heights are in `unit`, a hundredth of the lake's longer side, so that any lake looks alike.
    """

    def __init__(self, frame: str, lake: BaseGeometry) -> None:
        x0, y0, x1, y1 = lake.bounds
        self.unit = max(x1 - x0, y1 - y0) / 100
        self.detail = self.unit / 20  # metres: half a pixel when the lake fills the window
        self._header = Header(frame_id=frame)  # with no stamp, a marker never waits for TF

    def height(self, layer: int) -> float:
        """Metres above the water at which a layer is drawn."""
        return layer * self.detail

    def fill(self, name: str, layer: int, corners: Coordinates, colour: str, opacity: float = 1.0) -> Marker:
        """Triangles, from three corners each."""
        marker = self._marker(name, Marker.TRIANGLE_LIST, layer, corners, colour, Vector3(x=1.0, y=1.0, z=1.0))
        marker.color.a = opacity
        return marker

    def line(self, name: str, layer: int, path: Coordinates, colour: str, width: float) -> Marker:
        """One line through all the points."""
        path = path if len(path) > 1 else []
        return self._marker(name, Marker.LINE_STRIP, layer, path, colour, Vector3(x=width * self.unit))

    def edges(self, name: str, layer: int, ends: Coordinates, colour: str, width: float) -> Marker:
        """Separate lines, from two ends each."""
        return self._marker(name, Marker.LINE_LIST, layer, ends, colour, Vector3(x=width * self.unit))

    def outline(self, name: str, layer: int, areas: Iterable[BaseGeometry], colour: str, width: float) -> Marker:
        """The edges of polygons."""
        return self.edges(name, layer, shapes.edges(shapely.simplify(list(areas), self.detail)), colour, width)

    def spots(self, name: str, layer: int, places: Coordinates, colour: str, diameter: float) -> Marker:
        """Round spots of one colour."""
        size = diameter * self.unit
        return self._marker(name, Marker.SPHERE_LIST, layer, places, colour, Vector3(x=size, y=size, z=size))

    def dots(self, name: str, rows: np.ndarray) -> Marker:
        """Rows (n, 3) of x, y and value, coloured from the lowest value to the highest."""
        marker = self.spots(name, DOTS, rows[:, :2], WHITE, 1.2)
        if len(rows):
            shares = (rows[:, 2] - rows[:, 2].min()) / (np.ptp(rows[:, 2]) or 1)
            marker.colors = [ColorRGBA(r=r, g=g, b=b, a=1.0) for r, g, b in map(palette.ramp, shares.tolist())]
        return marker

    def write(self, name: str, text: str, x: float, y: float, height: float) -> Marker:
        """Text centred on a place, spelled in ASCII, since rviz2 draws it byte by byte."""
        size = height * self.unit
        marker = self._marker(name, Marker.TEXT_VIEW_FACING, BOAT, [], WHITE, Vector3(x=SPACE * size, z=size))
        marker.text = unicodedata.normalize("NFKD", text).translate(SPELLED).encode("ascii", "ignore").decode().strip()
        marker.action = Marker.ADD if marker.text else Marker.DELETE
        marker.pose.position.x, marker.pose.position.y = float(x), float(y)
        return marker

    def hull(self, name: str, place: Sequence[float] | None, heading: float) -> list[Marker]:
        """A boat's symbol. The heading is in radians anticlockwise from east."""
        cos, sin = math.cos(heading), math.sin(heading)
        hull = HULL @ np.array([[cos, sin], [-sin, cos]]) * self.unit
        return [
            self.fill(name, layer, hull * size + place if place else [], colour)
            for layer, size, colour in ((RIM, 3.3, palette.TRACK), (BOAT, 2.4, palette.BOAT))
        ]

    def _marker(self, name: str, kind: int, layer: int, points: Coordinates, colour: str, scale: Vector3) -> Marker:
        red, green, blue = palette.rgb(colour)
        marker = Marker(header=self._header, ns=name, type=kind, scale=scale)
        marker.color = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        marker.points = [Point(x=x, y=y) for x, y in np.asarray(points, float).tolist()]
        marker.action = Marker.ADD if len(points) else Marker.DELETE
        marker.pose.position.z = self.height(layer)
        return marker


def numbered(markers: list[Marker]) -> list[Marker]:
    """The markers, numbered within each namespace: RViz refuses a repeated (namespace, id)."""
    counts: dict[str, int] = {}
    for marker in markers:
        marker.id = counts[marker.ns] = counts.get(marker.ns, -1) + 1
    return markers
