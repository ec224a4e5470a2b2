"""Every parameter, declared once. Validation, ROS declarations and the table in the docs derive from it."""

from aas_ros.settings.area import AreaSettings
from aas_ros.settings.boat import BoatSettings
from aas_ros.settings.flat import flatten, parameters, parse, update, with_boats
from aas_ros.settings.parameter import Parameter
from aas_ros.settings.schema import Settings
from aas_ros.settings.sim import SimSettings
from aas_ros.settings.target import ModelSettings, Target

__all__ = [
    "AreaSettings",
    "BoatSettings",
    "ModelSettings",
    "Parameter",
    "Settings",
    "SimSettings",
    "Target",
    "flatten",
    "parameters",
    "parse",
    "update",
    "with_boats",
]
