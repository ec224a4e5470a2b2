"""Point RViz at the mission's lake. Imports no ROS."""

import math
from pathlib import Path

import yaml

from aas_ros.io.mission_file import read_mission
from aas_ros.runtime.loading import load_site
from aas_ros.sim.world import World

ASPECT = 1.25  # width over height of what the panels leave of the window
FIELD_OF_VIEW = math.radians(45)  # of RViz's camera, from bottom to top
ABOVE, BELOW, BESIDE = (
    0.1,
    0.24,
    0.03,
)  # room for the title, the legend and a margin, as shares of the lake's longer side
NEAR_CLIP = (
    0.005  # as a share of the camera's distance. With much less, the picture's layers flicker through each other
)


def fitted_config(template: Path, mission: Path | None, simulated: bool) -> str:
    """The text of `template`, with the mission's frame and a view that the lake fills."""
    settings = read_mission(mission)
    x0, y0, x1, y1 = (World(settings).site if simulated else load_site(settings)).lake.bounds
    side = max(x1 - x0, y1 - y0)
    config = yaml.safe_load(template.read_text())
    manager = config["Visualization Manager"]
    manager["Global Options"]["Fixed Frame"] = settings.map_frame
    south, north = y0 - BELOW * side, y1 + ABOVE * side
    distance = max(north - south, (1 + 2 * BESIDE) * side / ASPECT) / 2 / math.tan(FIELD_OF_VIEW / 2)
    manager["Views"]["Current"] |= {
        "Focal Point": {"X": (x0 + x1) / 2, "Y": (south + north) / 2, "Z": 0},
        "Distance": distance,
        "Near Clip Distance": NEAR_CLIP * distance,
    }
    return yaml.safe_dump(config)
