"""What the planner needs to know about one boat and the rest of its fleet."""

import math

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.mission import status
from aas_ros.mission.boat.controller import BoatController
from aas_ros.mission.history import History
from aas_ros.mission.route_planner import Request
from aas_ros.settings import Settings

BAR_RADII = 3.0  # size of a barred spot, in arrival radii
MIN_BAR_METRES = 10.0
RUT_SEGMENTS = 1.5  # a segment that takes this many times as long as it should


def make_request(
    controller: BoatController, fleet: list[BoatController], settings: Settings, history: History, now: float
) -> Request:
    """Plan from the end of the present route, so that the boat need not wait there."""
    position, home = controller.position, controller.track.home
    assert position and home
    others = [other for other in fleet if other is not controller]
    dwell = 0.0 if settings.under_way else settings.settling + settings.sample_seconds
    reach = controller.budget.reach(dwell) - controller.legs.remaining(position)
    pending = [other.planned_readings for other in others]
    if settings.under_way:
        pending.append(_unmodelled_track(controller, settings, history.segment_length))
    return Request(
        controller.name,
        controller.ticket,
        start=controller.legs.end or position,
        home=home,
        seconds=reach / settings.boats[0].speed,
        homeward=controller.homeward,
        pending=np.vstack([np.empty((0, 2)), *pending]),
        avoid=_avoid(fleet, others, settings.separation, now),
        shun=_water_to_leave(controller, history) if settings.under_way else None,
    )


def _water_to_leave(controller: BoatController, history: History) -> BaseGeometry | None:
    """Water that the boat must leave. Short legs to and fro close no segment, so the same plan would come for ever."""
    origins = history.lingering(controller.name, RUT_SEGMENTS * history.segment_length / controller.boat.speed)
    radius = 1.1 * history.segment_length + controller.boat.arrival_radius
    return shapely.MultiPoint(origins).buffer(radius) if origins else None


def _unmodelled_track(controller: BoatController, settings: Settings, segment_length: float) -> np.ndarray:
    """Points along the stretch that the searches have not heard of: the probe's lag, the open segment, the route."""
    assert controller.position
    behind = segment_length / 2 + controller.boat.speed * max(
        target.response_time or 0.0 for target in settings.targets
    )
    path = controller.legs.path(controller.position)
    for place in reversed(controller.track.places):
        behind -= math.dist(path[0], (place.x, place.y))
        if behind < 0 or len(path) > 500:
            break
        path.insert(0, (place.x, place.y))
    line = shapely.LineString([path[0], *path])
    count = round(line.length / segment_length)
    return shapely.get_coordinates(
        shapely.line_interpolate_point(line, (np.arange(count) + 0.5) / count, normalized=True)
    )


def _avoid(
    fleet: list[BoatController], others: list[BoatController], separation: float, now: float
) -> BaseGeometry | None:
    discs = []
    for controller in fleet:
        radius = max(BAR_RADII * controller.boat.arrival_radius, MIN_BAR_METRES)
        discs += [shapely.Point(point).buffer(radius) for until, point in controller.barred if until > now]
    for other in others if separation else ():
        under_way = other.state in (status.SEARCHING, status.RETURNING) and other.legs.end
        if point := other.legs.end if under_way else other.position:
            discs.append(shapely.Point(point).buffer(separation))
    return shapely.union_all(discs) if discs else None
