"""Which nodes make up a search. The launch file and `aas demo` both start these. Imports no ROS."""

from pathlib import Path
from typing import NamedTuple

from aas_ros.io.mission_file import read_mission
from aas_ros.settings import with_boats


class NodeDescription(NamedTuple):
    """One process to start: a script of lib/aas_ros, and its command line."""

    executable: str
    arguments: list[str]
    essential: bool  # when it ends, so do the others


def describe_nodes(mission: Path | None, simulated: bool, boats: int | None = None) -> list[NodeDescription]:
    """The search node comes first. A bad mission file is refused here, once for all of them."""
    settings = read_mission(mission)
    shared = []
    if boats is not None:
        settings = with_boats(settings, boats)
        shared += ["--boats", str(boats)]
    if mission:
        shared += ["--ros-args", "--params-file", str(mission.expanduser().absolute())]
    if not simulated:
        return [NodeDescription("area_search_node", shared, True), NodeDescription("shore_node", shared, False)]
    alone = len(settings.boats) == 1
    return [
        NodeDescription("area_search_node", ["--simulated", *shared], True),
        NodeDescription("sim_sensor_node", shared, True),
        *(NodeDescription("sim_boat_node", ["--boat", boat.name, *shared], alone) for boat in settings.boats),
        NodeDescription("shore_node", ["--simulated", *shared], False),
    ]
