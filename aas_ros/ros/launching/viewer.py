"""Point RViz at the mission's lake. Imports no ROS."""

from pathlib import Path

import yaml

from aas_ros.io.mission_file import read_mission
from aas_ros.runtime.loading import load_site
from aas_ros.sim.world import World

VIEW = (950, 740)  # pixels of the window that the panels leave free
LEGEND = 0.25  # room for the title and legend, as a share of the lake's longer side


def fitted_config(template: Path, mission: Path | None, simulated: bool) -> str:
    """The text of `template`, with the mission's frame and a view that the lake fills."""
    settings = read_mission(mission)
    x0, y0, x1, y1 = (World(settings).site if simulated else load_site(settings)).lake.bounds
    side = max(x1 - x0, y1 - y0)
    config = yaml.safe_load(template.read_text())
    manager = config["Visualization Manager"]
    manager["Global Options"]["Fixed Frame"] = settings.map_frame
    scale = min(VIEW[0] / (1.05 * side), VIEW[1] / (y1 - y0 + LEGEND * side))
    manager["Views"]["Current"] |= {"X": (x0 + x1) / 2, "Y": (y0 + y1) / 2, "Scale": scale}
    return yaml.safe_dump(config)
