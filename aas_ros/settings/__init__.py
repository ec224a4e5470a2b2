"""Every parameter, declared once. Validation, ROS declarations and the table in the docs derive from it."""

from aas_ros.settings.flat import flatten, parameters, parse, update, with_boats
from aas_ros.settings.parameter import Parameter
from aas_ros.settings.schema import AreaSettings, BoatSettings, ModelSettings, Settings, SimSettings, Target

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
