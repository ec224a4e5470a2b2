"""Publish the maps: grids, regions, markers and routes."""

import time
from collections.abc import Callable
from importlib.util import find_spec

from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import OccupancyGrid, Path
from std_msgs.msg import Header

from aas_ros.mission.estimator import Verdicts
from aas_ros.mission.mission import Mission
from aas_ros.mission.status import BoatStatus
from aas_ros.msg import RegionArray
from aas_ros.ros.launching.running import LATCHED, BaseNode, TargetPublisher
from aas_ros.ros.outputs import messages
from aas_ros.ros.outputs.picture import Picture
from aas_ros.ros.outputs.shapes import Raster

SHARE_OF_TIME = 0.1  # a large lake is drawn less often, so that drawing never takes more than this


class Display:
    """Paces itself by `clock`, a steady one in seconds."""

    def __init__(self, node: BaseNode, mission: Mission, clock: Callable[[], float] = time.monotonic) -> None:
        settings = mission.settings
        self._node, self._mission, self._clock = node, mission, clock
        self._picture = Picture(node, mission)
        self._grids = TargetPublisher(node, OccupancyGrid, "probability", settings)
        self._region_publisher = node.create_publisher(RegionArray, "~/regions", LATCHED)
        routes = ["~/path", *(f"~/{boat.name}/path" for boat in settings.boats[1:])]
        self._route_publishers = [node.create_publisher(Path, topic, LATCHED) for topic in routes]
        self._verdicts: dict[str, Verdicts] = {}
        self._routes: object = None
        self._due = 0.0
        self._convert_regions()
        announce_frame(node, settings.map_frame)

    def update(self, boats: list[BoatStatus], urgent: bool = False) -> None:
        """Publish what has changed, if it is time to or `urgent`."""
        if self._clock() < self._due and not urgent:
            return
        started = time.thread_time()
        header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=self._mission.settings.map_frame)
        if self._mission.verdicts and self._mission.verdicts is not self._verdicts:
            self._publish_verdicts(header)
        if (routes := [boat.route for boat in boats]) != self._routes:
            self._routes = routes
            for publisher, route in zip(self._route_publishers, routes, strict=True):
                publisher.publish(messages.path_message(header, route))
        self._picture.update(boats, self._clock(), urgent)
        self._due = self._clock() + (time.thread_time() - started) / SHARE_OF_TIME

    def _convert_regions(self) -> None:
        self._regions = regions = self._mission.site.regions
        self._raster = Raster(regions)
        self._region_messages = messages.RegionMessages(regions, [each.name for each in self._mission.settings.targets])

    def _publish_verdicts(self, header: Header) -> None:
        self._verdicts = self._mission.verdicts
        if self._mission.site.regions is not self._regions:
            self._convert_regions()
        self._region_publisher.publish(self._region_messages.message(header, self._verdicts))
        for target, found in self._verdicts.items():
            self._grids.publish(target, messages.probability_grid(header, self._raster, found.probability))


def announce_frame(node: BaseNode, frame: str) -> None:
    """Make `frame` known to TF, as the parent of an unused frame named after the node. RViz warns of an unknown one."""
    if find_spec("tf2_msgs"):  # PyPI's wheels have neither TF nor RViz
        from tf2_msgs.msg import TFMessage

        child = TransformStamped(header=Header(frame_id=frame), child_frame_id=node.get_fully_qualified_name()[1:])
        node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[child]))
