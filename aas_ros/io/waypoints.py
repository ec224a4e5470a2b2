"""A route as QGroundControl, Mission Planner and handheld GPS units load it. Its first point is also home."""

import json
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

_NAV_WAYPOINT = 16
_ABOVE_SEA, _ABOVE_HOME = 0, 3  # MAVLink frames; a boat ignores the altitude in both
_ARDUPILOT, _SURFACE_BOAT = 3, 11


class Waypoint(NamedTuple):
    latitude: float
    longitude: float
    name: str
    hold: float = 0.0  # seconds to wait there
    is_stop: bool = False  # False: a corner that keeps the route on the water


def qgroundcontrol_plan(route: Sequence[Waypoint], speed: float) -> str:
    """The JSON of a .plan file, for a boat at `speed` m/s."""
    items = [
        {
            "type": "SimpleItem",
            "autoContinue": True,
            "command": _NAV_WAYPOINT,
            "doJumpId": number,
            "frame": _ABOVE_HOME,
            "params": [point.hold, 0, 0, None, round(point.latitude, 7), round(point.longitude, 7), 0],
        }
        for number, point in enumerate(route, 1)
    ]
    mission = {
        "version": 2,
        "firmwareType": _ARDUPILOT,
        "vehicleType": _SURFACE_BOAT,
        "cruiseSpeed": speed,
        "hoverSpeed": speed,
        "plannedHomePosition": [round(route[0].latitude, 7), round(route[0].longitude, 7), 0],
        "items": items,
    }
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "aas_ros",
        "mission": mission,
        "geoFence": {"version": 2, "circles": [], "polygons": []},
        "rallyPoints": {"version": 2, "points": []},
    }
    return json.dumps(plan, indent=2) + "\n"


def ardupilot_waypoints(route: Sequence[Waypoint]) -> str:
    """The "QGC WPL 110" text format, whose row 0 is home."""
    rows = [
        f"{number}\t{int(number == 0)}\t{_ABOVE_HOME if number else _ABOVE_SEA}\t{_NAV_WAYPOINT}\t"
        f"{point.hold:g}\t0\t0\t0\t{point.latitude:.7f}\t{point.longitude:.7f}\t0\t1"
        for number, point in enumerate([route[0]._replace(hold=0), *route])
    ]
    return "\n".join(["QGC WPL 110", *rows]) + "\n"


def gpx_route(route: Sequence[Waypoint]) -> str:
    """The stops as waypoints, and the whole way as a route."""
    root = ElementTree.Element("gpx", version="1.1", creator="aas_ros", xmlns="http://www.topografix.com/GPX/1/1")
    for point in route:
        if point.is_stop:
            _add_point(root, "wpt", point)
    way = ElementTree.SubElement(root, "rte")
    ElementTree.SubElement(way, "name").text = "Survey route"
    for point in route:
        _add_point(way, "rtept", point)
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def _add_point(parent: ElementTree.Element, tag: str, point: Waypoint) -> None:
    node = ElementTree.SubElement(parent, tag, lat=f"{point.latitude:.7f}", lon=f"{point.longitude:.7f}")
    ElementTree.SubElement(node, "name").text = point.name
