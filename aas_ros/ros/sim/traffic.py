"""Count the bytes that a subscriber receives from the node's displays, in a mission on a simulated clock."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.executors import SingleThreadedExecutor
from visualization_msgs.msg import MarkerArray

from aas_ros.mission.site import Point
from aas_ros.ros.area_search_node import STATUS_SECONDS
from aas_ros.ros.launching.running import BaseNode, ros_context
from aas_ros.ros.outputs.display import Display
from aas_ros.ros.sim.stream import isolate
from aas_ros.sim.run import Simulation
from aas_ros.sim.world import World

TOPICS = {"markers": MarkerArray, "probability": OccupancyGrid}
MESSAGES_PER_UPDATE = 3  # at most: the boats, the whole picture and the grid
GPS_NOISE = 0.3  # metres. A real boat's position differs at every status


class Traffic(NamedTuple):
    rates: dict[str, np.ndarray]  # by topic: bits per second in each minute, without DDS's headers
    longest_wait: float  # seconds between two messages with the whole picture


def watch_traffic(world: World, minutes: int) -> Traffic:
    """Run the world's mission for so long, updating the display as often as the node does."""
    isolate()
    simulation, rng = Simulation(world), np.random.default_rng(world.settings.sim.seed)
    rates = {topic: np.zeros(minutes) for topic in TOPICS}
    now, pictures = 0.0, [0.0, 60.0 * minutes]

    def count(topic: str, message: bytes) -> None:
        rates[topic][int(now // 60)] += 8 * len(message) / 60
        if b"shore" in message and topic == "markers":
            pictures.append(now)

    with ros_context([]):
        node, executor = BaseNode("aas_traffic"), SingleThreadedExecutor()
        executor.add_node(node)
        display = Display(node, simulation.runner.mission, lambda: now)
        for topic, kind in TOPICS.items():
            node.create_subscription(kind, f"~/{topic}", partial(count, topic), 100, raw=True)
        simulation.start()
        for now in np.arange(0, 60 * minutes, STATUS_SECONDS).tolist():
            while simulation.time < now:
                simulation.step()
            boats = simulation.runner.status().boats
            display.update([replace(boat, position=_noisy(boat.position, rng)) for boat in boats])
            for _ in range(MESSAGES_PER_UPDATE):
                executor.spin_once(timeout_sec=0)
    return Traffic(rates, float(np.diff(sorted(pictures)).max()))


def _noisy(place: Point | None, rng: np.random.Generator) -> Point | None:
    return place and (rng.normal(place[0], GPS_NOISE), rng.normal(place[1], GPS_NOISE))
