"""The simulated lake: keeps the clock, reads the field where each boat is, and publishes the truth."""

import math
import time
from functools import partial

import numpy as np
from nav_msgs.msg import OccupancyGrid, Odometry
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from aas_ros.core.inference.rules import Limits
from aas_ros.msg import SimReading
from aas_ros.ros.inputs.subscriptions import to_seconds, to_stamp
from aas_ros.ros.launching.arguments import Arguments
from aas_ros.ros.launching.running import BaseNode, TargetPublisher
from aas_ros.ros.outputs.markers import LakeMarkers
from aas_ros.ros.outputs.messages import grid_message
from aas_ros.ros.outputs.pen import FIELD, numbered
from aas_ros.ros.outputs.shapes import Raster
from aas_ros.ros.sim.wiring import CLOCK, HANDLED, simulated_world, time_step

BOAT_TIMEOUT = 5.0  # real seconds for a boat to answer a tick, after which the clock goes on without it
REPEAT_SECONDS = 0.2  # real seconds between repeats of an unanswered tick


class SimSensorNode(BaseNode):
    """Ticks once the search and every boat have answered the last tick, and no faster than `sim.speed_up`."""

    def __init__(self, arguments: Arguments) -> None:
        super().__init__("sim_sensor_node")
        self._world = world = simulated_world(arguments.settings)
        settings = world.settings
        self.declare(settings)
        self._step, self._pace = time_step(settings), time_step(settings) / settings.sim.speed_up
        self._ticks = 1
        self._handled: float | None = None  # the last time that the search has acted on
        self._ticked = self._due = time.monotonic()
        self._answered = {boat.name: 0.0 for boat in settings.boats}  # the time of each boat's last position
        self._lost: set[str] = set()
        self._latest: dict[str, list[SimReading]] = {}
        self._sensors = {
            boat.name: [world.sensor(boat.name, target.name) for target in settings.targets] for boat in settings.boats
        }
        self._outputs = {
            boat.name: [self.create_publisher(SimReading, boat.topic(each.topic), 100) for each in settings.targets]
            for boat in settings.boats
        }
        self._clock_publisher = self.create_publisher(Clock, CLOCK, 100)
        for boat in settings.boats:
            self.create_subscription(Odometry, boat.topic("odom"), partial(self._on_odometry, boat.name), 100)
        self.create_subscription(Clock, HANDLED, self._on_handled, 100)
        self.every(REPEAT_SECONDS, self._repeat)
        self._publish_truth()

    @property
    def _time(self) -> float:
        return to_seconds(to_stamp(self._ticks * self._step))

    def _on_handled(self, message: Clock) -> None:
        self._handled = to_seconds(message.clock)
        self._advance()

    def _on_odometry(self, boat: str, odometry: Odometry) -> None:
        stamp, at = to_seconds(odometry.header.stamp), odometry.pose.pose.position
        last, self._answered[boat] = self._answered[boat], stamp
        rate = self._world.settings.sim.rate
        if not last or math.floor(stamp * rate + 1e-6) > math.floor(last * rate + 1e-6):
            values = [float(sensor.read(stamp, at.x, at.y)) for sensor in self._sensors[boat]]
            self._latest[boat] = [SimReading(header=Header(stamp=odometry.header.stamp), value=v) for v in values]
            self._publish_readings(boat)
        elif self._ticks == 1:  # the search may not have been listening yet
            self._publish_readings(boat)
        self._lost.discard(boat)
        self._advance()

    def _publish_readings(self, boat: str) -> None:
        for publisher, reading in zip(self._outputs[boat], self._latest[boat], strict=True):
            publisher.publish(reading)

    def _late_boats(self) -> set[str]:
        now = self._time
        return {boat for boat, answered in self._answered.items() if answered < now} - self._lost

    def _advance(self) -> None:
        if self._handled != self._time or self._late_boats():
            return
        now = time.monotonic()
        self._due = max(self._due + self._pace, now - 1)  # makes up for at most a second that was lost
        if self._due > now + REPEAT_SECONDS:  # too long to sleep through: `_repeat` tries again
            self._due -= self._pace
            return
        time.sleep(max(self._due - now, 0))
        self._ticks, self._ticked = self._ticks + 1, time.monotonic()
        self._clock_publisher.publish(Clock(clock=to_stamp(self._time)))

    def _repeat(self) -> None:
        """Nothing is published until the search, having looked for a real boat, asks for it."""
        waited = time.monotonic() - self._ticked
        if self._handled is None or waited < REPEAT_SECONDS:
            return
        if waited > BOAT_TIMEOUT and self._handled == self._time:
            for boat in self._late_boats():
                self.get_logger().warning(f"{boat} does not answer: going on without it")
                self._lost.add(boat)
        if self._handled != self._time or self._late_boats():
            self._clock_publisher.publish(Clock(clock=to_stamp(self._time)))
        self._advance()

    def _publish_truth(self) -> None:
        """Each field from its lowest (0) to its highest (100), and the outlines of the regions truly past the limit."""
        settings, site = self._world.settings, self._world.site
        raster, lake = Raster(site.regions), LakeMarkers(settings.map_frame, site.lake, site.regions)
        grids = TargetPublisher(self, OccupancyGrid, "truth", settings)
        outlines = TargetPublisher(self, MarkerArray, "markers", settings)
        wet = raster.region >= 0
        for target in settings.targets:
            values = self._world.fields[target.name](raster.x[wet], raster.y[wet], 0.0)
            percent = np.full(wet.shape, -1.0)
            percent[wet] = 100 * (values - values.min()) / (np.ptp(values) or 1)
            grid = grid_message(Header(frame_id=settings.map_frame), raster, percent)
            grid.info.origin.position.z = lake.pen.height(FIELD)  # over the verdicts
            grids.publish(target.name, grid)
            means = self._world.truth(target.name, 0.0)
            positive = site.regions.shapes[Limits(target.above, target.below).past(means)]
            outlines.publish(target.name, MarkerArray(markers=numbered(lake.truth(target, positive))))


NODE = SimSensorNode
