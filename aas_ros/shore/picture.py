"""What the page shows, folded from the search's messages and drawn with the report's canvas.

The `show_` methods take objects with the fields of the messages in msg/. Places in the parts are in SVG units.

    map                      the lake, the canvas's size and scale, the targets
    hazards                  keep-out zones and marks
    regions                  outlines, and the order to draw them in
    verdicts/TARGET          one letter per region: f, c or u
    status                   the state in words
    boat/BOAT, route/BOAT    its figures and place; its plan from the next corner on
    trace/BOAT/TARGET        the latest readings
    track/NUMBER             a piece of a track
"""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

import numpy as np
import shapely

from aas_ros.report.drawing import Canvas, path
from aas_ros.shore import wording
from aas_ros.shore.parts import Parts

Ring = list[tuple[float, float]]

TRACE_POINTS, TRACE_SECONDS = 60, 2.0  # so a trace shows two minutes
PIECE_POINTS = 40  # a track is sent in pieces, of which only the last changes
TRACK_METRES = 2.0  # between its points, so that a boat at rest adds none
TRACK_TOLERANCE = 0.2  # SVG units


class Picture:
    """`clock` is a steady one, in seconds."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.parts, self.clock = Parts(), clock
        self.heard: float | None = None  # when the last status came
        self.zones: list[str] = []
        self._canvas: Canvas | None = None
        self._lake: list[Ring] = []
        self._targets: dict[str, Any] = {}
        self._regions: dict[str, list[Any]] = {}  # by target
        self._outlines: list[list[Ring]] = []
        self._fleet: list[str] = []
        self._trip = 0
        self._numbers = count()
        self._pieces: dict[str, tuple[int, Ring]] = {}  # by boat: the number and points of its last piece of track
        self._traces: dict[str, deque[float | None]] = defaultdict(lambda: deque(maxlen=TRACE_POINTS))
        self._traced = -math.inf

    @property
    def silence(self) -> float | None:
        """Seconds since the last status; None before the first."""
        return None if self.heard is None else self.clock() - self.heard

    @property
    def has_map(self) -> bool:
        """Whether a site has come, without which no place can be drawn."""
        return self._canvas is not None

    def show_site(self, site: Any) -> None:
        """Take a Site."""
        lake = _rings(site.lake)
        if lake != self._lake or not self._canvas:
            self._lake, self._canvas, self._outlines = lake, Canvas(shapely.multipoints(np.vstack(lake)).bounds), []
            self.forget_tracks()
        canvas = self._canvas
        self._targets, self.zones = {each.name: each for each in site.targets}, [zone.name for zone in site.keep_out]
        frame = {"width": canvas.width, "height": canvas.height, "scale": canvas.scale, "origin": self._place(0, 0, 6)}
        self.parts.put("map", {**frame, "lake": self._outline(lake), "targets": list(map(_target, site.targets))})
        zones = [
            {"name": zone.name, "removable": zone.removable, "outline": self._outline(_rings(zone.outline))}
            for zone in site.keep_out
        ]
        marks = [
            {"kind": mark.kind, "at": self._place(mark.centre.x, mark.centre.y), "radius": mark.radius * canvas.scale}
            for mark in site.marks
        ]
        self.parts.put("hazards", {"zones": zones, "marks": marks})
        self._draw_regions()

    def show_regions(self, message: Any) -> None:
        """Take a RegionArray."""
        regions = defaultdict(list)
        for region in message.regions:
            regions[region.target].append(region)
        self._regions = dict(regions)
        self._draw_regions()

    def show_status(self, status: Any) -> None:
        """Take a SearchStatus."""
        if (fleet := [boat.name for boat in status.boats]) != self._fleet:
            self._fleet = fleet
            self.parts.remove("boat/")
        if status.trip != self._trip:  # the boat may have been carried to another ramp
            self._trip, self._pieces = status.trip, {}
        for boat in status.boats:
            self._draw_boat(boat, status)
        if self.clock() - self._traced >= TRACE_SECONDS:
            self._traced = self.clock()
            self._extend_traces(status.boats)
        self.parts.put("status", wording.describe_status(status) | {"boats": fleet})
        self.heard = self.clock()

    def forget_tracks(self) -> None:
        """Begin the tracks afresh, as for a new survey."""
        self._pieces = {}
        self.parts.remove("track/")

    def add_tracks(self, tracks: Iterable[Ring]) -> None:
        """Draw lines, in metres, that were driven before the first status came."""
        for track in tracks:
            self._draw_track(next(self._numbers), track)

    def describe_region(self, target: str, index: int) -> list[str]:
        """Lines on one region's numbers; none if there is no such region."""
        regions, its_target = self._regions.get(target, []), self._targets.get(target)
        return wording.describe_region(regions[index], its_target) if its_target and 0 <= index < len(regions) else []

    def _draw_regions(self) -> None:
        if not (self._canvas and self._regions):
            return
        outlines = [_rings(region.outline) for region in next(iter(self._regions.values()))]
        if outlines != self._outlines:
            self._outlines = outlines
            areas = [max((shapely.Polygon(ring).area for ring in rings), default=0.0) for rings in outlines]
            order = np.argsort(-np.round(areas), kind="stable").tolist()  # a bay lies over its basin
            self.parts.put("regions", {"outlines": list(map(self._outline, outlines)), "order": order})
        for target, regions in self._regions.items():
            self.parts.put(f"verdicts/{target}", "".join(region.verdict[0] for region in regions))

    def _draw_boat(self, boat: Any, status: Any) -> None:
        x, y = boat.position.x, boat.position.y
        drawn = {
            "at": self._place(x, y),
            "launch": self._place(boat.home.x, boat.home.y),
            "heading": round(90 - math.degrees(boat.heading)) % 360 if math.isfinite(boat.heading) else None,
            "readings": {reading.target: wording.describe_reading(reading) for reading in boat.readings},
        }
        self.parts.put(f"boat/{boat.name}", wording.describe_boat(boat, status.reason) | drawn)
        self.parts.put(f"route/{boat.name}", [at for point in boat.route[1:] if (at := self._place(point.x, point.y))])
        if drawn["at"] and status.trip:
            self._extend_track(boat.name, (x, y))

    def _extend_track(self, boat: str, point: tuple[float, float]) -> None:
        number, points = self._pieces.get(boat) or (next(self._numbers), [])
        if points and math.dist(points[-1], point) < TRACK_METRES:
            return
        if len(points) == PIECE_POINTS:
            number, points = next(self._numbers), points[-1:]
        self._pieces[boat] = number, [*points, point]
        self._draw_track(*self._pieces[boat])

    def _draw_track(self, number: int, points: Ring) -> None:
        if self._canvas and len(points) > 1:
            line = shapely.LineString(self._canvas.place(np.array(points)))
            corners = shapely.get_coordinates(line.simplify(TRACK_TOLERANCE, preserve_topology=False))
            self.parts.put(f"track/{number}", path(corners))

    def _extend_traces(self, boats: list[Any]) -> None:
        for boat in boats:
            for reading in boat.readings:
                name = f"trace/{boat.name}/{reading.target}"
                self._traces[name].append(float(f"{reading.value:.4g}") if wording.is_fresh(reading) else None)
                self.parts.put(name, list(self._traces[name]))

    def _place(self, x: float, y: float, decimals: int = 1) -> list[float] | None:
        if self._canvas and math.isfinite(x + y):
            return self._canvas.place(np.array([x, y])).round(decimals).tolist()
        return None

    def _outline(self, rings: list[Ring]) -> str:
        """A path to be filled by the even-odd rule."""
        assert self._canvas
        return self._canvas.outline(shapely.MultiPolygon([shapely.Polygon(ring) for ring in rings]))


def _rings(outline: Iterable[Any]) -> list[Ring]:
    return [[(point.x, point.y) for point in ring.points] for ring in outline]


def _target(target: Any) -> dict[str, Any]:
    limits = [limit for limit in (target.below, target.above) if math.isfinite(limit)]
    return {"name": target.name, "unit": target.unit, "limit": wording.limit_of(target), "limits": limits}
