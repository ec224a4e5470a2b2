"""A small real mission: an L-shaped pond, a fast stand-in boat, and the search node's process."""

import numpy as np
import shapely

from test.ros.harness import LATCHED  # isort: split

from aas_ros.msg import SearchStatus
from diagnostic_msgs.msg import DiagnosticArray

from aas_ros.ros.sim.stand_in import StandInBoat, write_mission
from aas_ros.settings import parse
from aas_ros.sim.world import World

POND = shapely.Polygon([(-90, -60), (150, -60), (150, 20), (-10, 20), (-10, 100), (-90, 100)])
VALUES = {
    "targets": ["oxygen"],
    "oxygen.below": 5,
    "oxygen.unit": "mg/L",
    "area.cell": 40,
    "boat.speed": 20,
    "boat.corner_allowance": 15,
    "boat.arrival_radius": 12,
    "sim.turn_rate": 360,
    "end_when_unflagged": 0,
}


class Slope:
    """Oxygen that passes the limit at x = -10: the western arm is below it."""

    spread = 1.0

    def __call__(self, x, y, time):
        return 5 + (x + 10) / 40


class Scene:
    def __init__(self, ros, **changes):
        self.ros = ros
        values = VALUES | {name.replace("__", "."): value for name, value in changes.items()}
        self.world = World(parse(values), POND, {"oxygen": Slope()})
        self.mission = write_mission(ros.folder, self.world, values)
        self.statuses = ros.watch(SearchStatus, "/area_search_node/status", LATCHED)
        self._diagnostics = ros.watch(DiagnosticArray, "/diagnostics")

    def start_boat(self, node=None):
        return StandInBoat(node or self.ros.add_node("navigator"), self.world, position_rate=20, sensor_rate=20)

    def start_search(self, *arguments):
        return self.ros.start_node("area_search_node", *arguments, "--ros-args", "--params-file", self.mission)

    def wait(self, state=None, reason="", readings=0):
        """Return the next status that is in this state, with these words in its reason and this many readings."""
        seen = len(self.statuses)

        def found():
            fresh = (each for each in self.statuses[seen:] if state in (None, each.state))
            return next((each for each in fresh if reason in each.reason and each.readings >= readings), None)

        return self.ros.wait_for(found, f"{state}: {reason} ({readings} readings)")

    def wait_until_ready(self):
        self.statuses.clear()
        self.ros.wait_for(lambda: self.statuses and self.statuses[-1].reason.endswith("for start"), "every input")

    def wait_for_diagnostic(self, text):
        self._diagnostics.clear()
        entries = lambda: (entry for each in self._diagnostics for entry in each.status)  # noqa: E731
        return self.ros.wait_for(lambda: next((e for e in entries() if text in str(e)), None), text)

    def call(self, service):
        return self.ros.call(f"/area_search_node/{service}")


def value_at(grid, x, y):
    """Look a point up the way RViz does."""
    origin, size = grid.info.origin.position, grid.info.resolution
    return np.reshape(grid.data, (grid.info.height, -1))[int((y - origin.y) / size), int((x - origin.x) / size)]


def outline_of(region):
    rings = [shapely.LinearRing([(point.x, point.y) for point in ring.points]) for ring in region.outline]
    outer, holes = ([shapely.Polygon(ring) for ring in rings if ring.is_ccw == wanted] for wanted in (True, False))
    return shapely.union_all(outer).difference(shapely.union_all(holes))
