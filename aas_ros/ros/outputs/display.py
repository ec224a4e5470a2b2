"""Publish the maps: grids, regions, markers and routes."""

import time

from nav_msgs.msg import OccupancyGrid, Path
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from aas_ros.mission.estimator import Verdicts
from aas_ros.mission.mission import Mission
from aas_ros.mission.status import BoatStatus
from aas_ros.msg import RegionArray
from aas_ros.ros.launching.running import LATCHED, BaseNode, TargetPublisher
from aas_ros.ros.outputs import messages
from aas_ros.ros.outputs.markers import LakeMarkers, numbered
from aas_ros.ros.outputs.shapes import Raster

SHARE_OF_TIME = 0.1  # a large lake is drawn less often, so that drawing never takes more than this


class Display:
    def __init__(self, node: BaseNode, mission: Mission) -> None:
        settings, site = mission.settings, mission.site
        self._node, self._mission = node, mission
        self._raster = Raster(site.regions)
        self._chart = LakeMarkers(settings.map_frame, site.lake, site.regions, site.keep_out)
        self._region_messages = messages.RegionMessages(site.regions, [target.name for target in settings.targets])
        self._grids = TargetPublisher(node, OccupancyGrid, "probability", settings)
        self._markers = TargetPublisher(node, MarkerArray, "markers", settings)
        self._regions = node.create_publisher(RegionArray, "~/regions", LATCHED)
        routes = ["~/path", *(f"~/{boat.name}/path" for boat in settings.boats[1:])]
        self._routes = [node.create_publisher(Path, topic, LATCHED) for topic in routes]
        self._verdicts: dict[str, Verdicts] = {}
        self._verdict_markers: dict[str, list[Marker]] = {}
        self._shown: object = None
        self._due = 0.0

    def update(self, boats: list[BoatStatus], urgent: bool = False) -> None:
        """Publish what has changed, if it is time to."""
        if time.monotonic() < self._due and not urgent:
            return
        started = time.thread_time()
        header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=self._mission.settings.map_frame)
        if self._mission.verdicts and self._mission.verdicts is not self._verdicts:
            self._verdicts, self._shown = self._mission.verdicts, None
            self._publish_verdicts(header)
        scene = [self._mission.history.accepted, *((boat.position, boat.route) for boat in boats)]
        if scene != self._shown:
            self._shown = scene
            self._publish_scene(header, boats)
        self._due = time.monotonic() + (time.thread_time() - started) / SHARE_OF_TIME

    def _publish_verdicts(self, header: Header) -> None:
        self._regions.publish(self._region_messages.message(header, self._verdicts))
        for target in self._mission.settings.targets:
            found = self._verdicts[target.name]
            self._grids.publish(target.name, messages.probability_grid(header, self._raster, found.probability))
            self._verdict_markers[target.name] = self._chart.verdicts(target, found.verdicts)

    def _publish_scene(self, header: Header, boats: list[BoatStatus]) -> None:
        history = self._mission.history
        fleet = [marker for boat in boats for marker in self._chart.boat(boat, history.track(boat.name))]
        for target, regions in self._verdict_markers.items():
            dots = self._chart.readings(history.readings(target)[:, 1:])
            self._markers.publish(target, MarkerArray(markers=numbered([*regions, *dots, *fleet])))
        for publisher, boat in zip(self._routes, boats, strict=True):
            publisher.publish(messages.path_message(header, boat.route))
