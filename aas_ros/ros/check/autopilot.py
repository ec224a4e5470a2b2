"""Are ArduPilot Rover's parameters and fence safe, and do they agree with the mission? Imports no ROS."""

from collections.abc import Iterator, Mapping

import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.links.autopilot import LOITER
from aas_ros.links.configuration import FENCE_PARAMETERS, UPLOADED_SHAPES
from aas_ros.mission.events import Fence
from aas_ros.mission.site import Point, Site
from aas_ros.ros.check.findings import Finding
from aas_ros.settings import BoatSettings

PARAMETERS = (
    *FENCE_PARAMETERS,
    *("FENCE_ACTION", "AVOID_ENABLE", "OA_TYPE", "GUID_OPTIONS", "SRTL_POINTS"),
    *("FRAME_CLASS", "WP_SPEED", "CRUISE_SPEED", "WP_RADIUS"),
    *("FS_ACTION", "FS_THR_ENABLE", "FS_GCS_ENABLE", "FS_EKF_ACTION", "FS_CRASH_CHECK"),
    *("BATT_MONITOR", "BATT_CAPACITY", "BATT_LOW_VOLT", "BATT_LOW_MAH", "BATT_FS_LOW_ACT", "BATT_FS_CRT_ACT"),
)
NOTHING, SMART_RTL, SMART_RTL_OR_HOLD, LOITER_OR_HOLD = 0, 3, 4, 6  # failsafe actions; the last came after Rover 4.6
HARM = {
    NOTHING: "carries on",
    1: "drives straight home, islands or not",
    2: "stops its motors and drifts",
    SMART_RTL_OR_HOLD: "drifts, if SmartRTL has lost its track",
    5: "disarms and drifts",
}
SPEED_TOLERANCE = 0.1  # share of boat.speed
OUTLINE_TOLERANCE = 1.0  # metres by which a fence may pass the shore
RAMP_METRES = 30.0  # around the boat the fence may take in the shore, since Rover arms only inside it


def check_parameters(values: Mapping[str, float], boat: BoatSettings) -> Iterator[Finding]:
    """One problem for each of `PARAMETERS` that is to be changed, and one for all that are not in `values`."""
    if unread := [name for name in PARAMETERS if name not in values]:
        names = "its parameters" if len(unread) == len(PARAMETERS) else ", ".join(unread)
        plugin = " (is MAVROS's param plugin loaded?)" if boat.link == "mavros" else ""
        yield Finding(False, f"the autopilot did not give {names}{plugin}")
    known = {name: values.get(name, 0.0) for name in PARAMETERS}
    wrong = [(name, wanted, why) for name, good, wanted, why in _rules(known, boat) if not good and name in values]
    for name, wanted, why in wrong:
        yield Finding(False, f"{name} is {values[name]:g}, so {why}: set it to {wanted}")
    if not (unread or wrong):
        yield Finding(True, "the autopilot's parameters are safe, and agree with the mission")


def _rules(values: Mapping[str, float], boat: BoatSettings) -> Iterator[tuple[str, bool, object, str]]:
    """For each parameter: its name, whether it is good, what to set it to, and what happens otherwise."""

    def action(name: str, event: str, wanted: int, *also: int) -> tuple[str, bool, object, str]:
        harm = HARM.get(int(values[name]), "does something that has not been tried")
        return name, values[name] in (wanted, SMART_RTL, LOITER_OR_HOLD, *also), wanted, f"on {event} the boat {harm}"

    def equal(name: str, wanted: int, why: str) -> tuple[str, bool, object, str]:
        return name, values[name] == wanted, wanted, why

    speed, radius = values["WP_SPEED"] or values["CRUISE_SPEED"], max(LOITER, boat.arrival_radius)
    same_speed = abs(speed - boat.speed) <= SPEED_TOLERANCE * boat.speed
    yield equal("FRAME_CLASS", 2, "the boat does not hold its place at a goal")
    yield "WP_SPEED", same_speed, f"{boat.speed:g} (boat.speed)", f"the boat cruises at {speed:g} m/s"
    yield "WP_RADIUS", values["WP_RADIUS"] <= radius, f"{radius:g} or less", "the boat stops short of its goals"
    yield equal("GUID_OPTIONS", 0, "GUIDED steers in a way that has not been tried")
    yield equal("OA_TYPE", 0, "a way home from outside the fence may not be found, and the boat drifts")

    yield equal("FENCE_ENABLE", 1, "nothing keeps a drifting boat off the shore")
    yield "FENCE_TYPE", bool(int(values["FENCE_TYPE"]) & UPLOADED_SHAPES), 4, "the fence cannot follow the shore"
    yield action("FENCE_ACTION", "a breach of the fence", SMART_RTL)
    yield "AVOID_ENABLE", bool(int(values["AVOID_ENABLE"]) & 1), 3, "a failsafe may drive through the fence"
    yield "SRTL_POINTS", values["SRTL_POINTS"] > 0, 500, "a failsafe cannot retrace the boat's track"

    if values["FS_THR_ENABLE"] or values["FS_GCS_ENABLE"]:
        yield action("FS_ACTION", "a lost radio", NOTHING, SMART_RTL_OR_HOLD)
    yield equal("FS_EKF_ACTION", 1, "without GPS the boat drives on by a wrong position")
    yield equal("FS_CRASH_CHECK", 0, "weed stops the motors for good")

    yield "BATT_MONITOR", bool(values["BATT_MONITOR"] or boat.battery_topic), "your monitor", "the charge is unknown"
    if values["BATT_MONITOR"]:
        low_mah = boat.low_battery * values["BATT_CAPACITY"]
        has_level = bool(values["BATT_LOW_VOLT"] or values["BATT_LOW_MAH"])
        yield "BATT_LOW_VOLT", has_level, "below the voltage at boat.low_battery", "the battery failsafe is off"
        yield "BATT_LOW_MAH", values["BATT_LOW_MAH"] <= low_mah, f"under {low_mah:g}", "it acts before boat.low_battery"
        yield action("BATT_FS_LOW_ACT", "a low battery", SMART_RTL, SMART_RTL_OR_HOLD)
        yield action("BATT_FS_CRT_ACT", "a flat battery", NOTHING, SMART_RTL_OR_HOLD)


def check_fence(fence: Fence | None, site: Site, position: Point | None) -> Iterator[Finding]:
    """Hold the fence in force (None if it could not be read) against the outline, the regions and the boat."""
    if fence is None:
        yield Finding(False, "the autopilot did not give its fence, so routes may cross it")
        return
    if not fence.inside:
        yield Finding(False, "no fence encloses the water: upload one between the shore and area.shore_margin")
        return
    allowed = shapely.intersection_all([site.frame.project(shape) for shape in fence.inside])
    allowed = allowed.difference(shapely.union_all([site.frame.project(shape) for shape in fence.outside]))
    problems = list(_fence_problems(allowed, fence.margin, site, position))
    yield from (Finding(False, text) for text in problems)
    if not problems:
        yield Finding(True, "the fence keeps the boat off the land, and leaves every region in reach")


def _fence_problems(allowed: BaseGeometry, margin: float, site: Site, position: Point | None) -> Iterator[str]:
    land = allowed.difference(site.lake.buffer(OUTLINE_TOLERANCE))
    if position:
        land = land.difference(shapely.Point(position).buffer(RAMP_METRES))
        if not allowed.intersects(shapely.Point(position)):
            yield "the boat is outside the fence"
    if not land.is_empty:
        largest = max(shapely.get_parts(land), key=shapely.area)
        latitude, longitude = site.frame.to_degrees(*largest.representative_point().coords[0])
        yield f"the fence takes in {land.area:.0f} m² outside the outline, as at {latitude:.5f}, {longitude:.5f}"
    shapes = site.regions.shapes
    cut_off = shapely.intersects(site.water, shapes) & ~shapely.intersects(allowed.buffer(-margin), shapes)
    if cut_off.any():
        yield f"the fence puts {cut_off.sum()} of the {len(shapes)} regions out of reach"
