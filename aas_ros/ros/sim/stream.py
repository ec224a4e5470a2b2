"""Feed a real search node fast streams, and see whether it keeps up."""

import os
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import Trigger

from aas_ros.core.errors import InputError
from aas_ros.msg import SearchStatus
from aas_ros.ros.launching.demo import started
from aas_ros.ros.launching.description import describe_nodes
from aas_ros.ros.launching.network import stay_on_this_computer
from aas_ros.ros.launching.running import LATCHED, BaseNode, ros_context
from aas_ros.ros.sim.stand_in import StandInBoat, write_mission
from aas_ros.settings import parse
from aas_ros.sim.world import World

DOMAIN = "58"
TIMEOUT = 60.0  # seconds for the node to answer


class Streamed(NamedTuple):
    sent: int  # readings
    logged: int  # accepted or rejected
    longest_gap: float  # seconds between two statuses


def isolate() -> None:
    """Keep a benchmark's topics, and above all its goals, away from a real boat."""
    stay_on_this_computer()
    os.environ["ROS_DOMAIN_ID"] = DOMAIN


def stream(folder: Path, seconds: float, position_rate: float, sensor_rate: float) -> Streamed:
    """Search for `seconds` with a stand-in boat that sends at these rates, in Hz. The files go in `folder`."""
    isolate()
    values = {"targets": ["oxygen"], "oxygen.below": 5, "end_when_unflagged": 0, "boat.endurance_minutes": 60 + seconds}
    world = World(parse(values))
    search_node, *_ = describe_nodes(write_mission(folder, world, values), simulated=False)
    with started([search_node], folder) as (search,), ros_context([]):
        node, executor = BaseNode("aas_stream"), SingleThreadedExecutor()
        executor.add_node(node)
        boat = StandInBoat(node, world, position_rate, sensor_rate)
        statuses: list[tuple[float, SearchStatus]] = []
        node.create_subscription(
            SearchStatus, "area_search_node/status", lambda each: statuses.append((time.monotonic(), each)), LATCHED
        )
        start, stop = (node.create_client(Trigger, f"area_search_node/{action}") for action in ("start", "stop"))

        def wait(done: Callable[[], object], limit: float = TIMEOUT) -> None:
            deadline = time.monotonic() + limit
            while not done():
                if search.process.poll() is not None or time.monotonic() > deadline:
                    raise InputError(f"the search node did not answer: {search.failure()}")
                executor.spin_once(timeout_sec=0.1)

        def run_for(duration: float) -> None:
            end = time.monotonic() + duration
            wait(lambda: time.monotonic() >= end, duration + TIMEOUT)

        wait(lambda: statuses and statuses[-1][1].reason == "waiting for start" and start.service_is_ready())
        boat.sensor_on = False  # so that every reading counted is sent between the start and the stop
        run_for(1.0)
        wait(start.call_async(Trigger.Request()).done)
        boat.readings, boat.sensor_on = 0, True
        del statuses[:-1]
        run_for(seconds)
        boat.sensor_on = False
        run_for(1.0)
        stop.call_async(Trigger.Request())
        wait(lambda: statuses[-1][1].state == "finished")
    last = statuses[-1][1]
    return Streamed(boat.readings, last.readings + last.rejected, max(b[0] - a[0] for a, b in pairwise(statuses)))
