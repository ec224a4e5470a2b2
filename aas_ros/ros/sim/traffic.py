"""Count the bytes that a subscriber receives from the node's displays, in a mission on a simulated clock."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.executors import SingleThreadedExecutor
from visualization_msgs.msg import MarkerArray

from aas_ros.ros.area_search_node import STATUS_SECONDS
from aas_ros.ros.launching.running import BaseNode, ros_context
from aas_ros.ros.outputs.display import Display
from aas_ros.ros.sim.stream import isolate
from aas_ros.sim.run import Simulation
from aas_ros.sim.world import World

TOPICS = {"markers": MarkerArray, "probability": OccupancyGrid}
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
    arrived: list[tuple[str, bytes]] = []
    with ros_context([]):
        node, executor = BaseNode("aas_traffic"), SingleThreadedExecutor()
        executor.add_node(node)
        display = Display(node, simulation.runner.mission, lambda: now)
        for topic, kind in TOPICS.items():
            node.create_subscription(kind, f"~/{topic}", lambda raw, at=topic: arrived.append((at, raw)), 100, raw=True)
        simulation.start()
        for now in np.arange(0, 60 * minutes, STATUS_SECONDS).tolist():
            while simulation.time < now:
                simulation.step()
            boats = simulation.runner.status().boats
            display.update([replace(b, position=tuple(rng.normal(b.position, GPS_NOISE))) for b in boats])
            executor.spin_once(timeout_sec=0)  # on average, far fewer than one message is sent per update
            while arrived:
                topic, raw = arrived.pop()
                rates[topic][int(now // 60)] += 8 * len(raw) / 60
                if topic == "markers" and b"shore" in raw:
                    pictures.append(now)
    return Traffic(rates, float(np.diff(sorted(pictures)).max()))
