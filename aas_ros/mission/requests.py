"""What the planner needs to know about one boat and the rest of its fleet."""

import math

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.mission import status
from aas_ros.mission.ledger import Ledger
from aas_ros.mission.thinking import Request
from aas_ros.mission.vessel import Vessel
from aas_ros.settings import Settings

BAR_RADII = 3.0  # size of a barred spot, in arrival radii
MIN_BAR_METRES = 10.0
RUT_SEGMENTS = 1.5  # a segment that takes this many times as long as it should


def make_request(vessel: Vessel, fleet: list[Vessel], settings: Settings, ledger: Ledger, now: float) -> Request:
    """Plan from the end of the present route, so that the boat need not wait there."""
    position, home = vessel.position, vessel.track.home
    assert position and home
    others = [other for other in fleet if other is not vessel]
    dwell = 0.0 if settings.under_way else settings.settling + settings.sample_seconds
    reach = vessel.budget.reach(dwell) - vessel.helm.remaining(position)
    pending = [other.planned_readings for other in others]
    if settings.under_way:
        pending.append(_untold(vessel, settings, ledger.segment_length))
    return Request(
        vessel.name,
        vessel.ticket,
        start=vessel.helm.end or position,
        home=home,
        seconds=reach / settings.boats[0].speed,
        homeward=vessel.homeward,
        pending=np.vstack([np.empty((0, 2)), *pending]),
        avoid=_avoid(fleet, others, settings.separation, now),
        shun=_rut(vessel, ledger) if settings.under_way else None,
    )


def _rut(vessel: Vessel, ledger: Ledger) -> BaseGeometry | None:
    """Water that the boat must leave. Short legs to and fro close no segment, so the same plan would come for ever."""
    origins = ledger.lingering(vessel.name, RUT_SEGMENTS * ledger.segment_length / vessel.boat.speed)
    radius = 1.1 * ledger.segment_length + vessel.boat.arrival_radius
    return shapely.MultiPoint(origins).buffer(radius) if origins else None


def _untold(vessel: Vessel, settings: Settings, segment_length: float) -> np.ndarray:
    """Points along the stretch that the searches have not heard of: the probe's lag, the open segment, the route."""
    assert vessel.position
    behind = segment_length / 2 + vessel.boat.speed * max(target.response_time for target in settings.targets)
    path = vessel.helm.path(vessel.position)
    for place in reversed(vessel.track.places):
        behind -= math.dist(path[0], (place.x, place.y))
        if behind < 0 or len(path) > 500:
            break
        path.insert(0, (place.x, place.y))
    line = shapely.LineString([path[0], *path])
    count = round(line.length / segment_length)
    return shapely.get_coordinates(
        shapely.line_interpolate_point(line, (np.arange(count) + 0.5) / count, normalized=True)
    )


def _avoid(fleet: list[Vessel], others: list[Vessel], separation: float, now: float) -> BaseGeometry | None:
    discs = []
    for vessel in fleet:
        radius = max(BAR_RADII * vessel.boat.arrival_radius, MIN_BAR_METRES)
        discs += [shapely.Point(point).buffer(radius) for until, point in vessel.barred if until > now]
    for other in others if separation else ():
        under_way = other.state in (status.SEARCHING, status.RETURNING) and other.helm.end
        if point := other.helm.end if under_way else other.position:
            discs.append(shapely.Point(point).buffer(separation))
    return shapely.union_all(discs) if discs else None
