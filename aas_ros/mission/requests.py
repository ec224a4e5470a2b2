"""What the planner needs to know about one boat and the rest of its fleet."""

import math

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.mission.boat.controller import BoatController
from aas_ros.mission.boat.track import DRIVING
from aas_ros.mission.history import History
from aas_ros.mission.jobs import Setup
from aas_ros.mission.route_planner import Request
from aas_ros.settings import Settings

BAR_RADII = 3.0  # size of a barred spot, in arrival radii
MIN_BAR_METRES = 10.0
LINGER_SEGMENTS = 1.5  # a segment that takes this many times as long as it should


def make_request(
    controller: BoatController, fleet: list[BoatController], setup: Setup, history: History, now: float
) -> Request:
    """Plan from the end of the present route, so that the boat need not wait there."""
    settings, cell = setup.settings, setup.site.cell
    position, home = controller.position, controller.track.trip.home
    assert position and home
    others = [other for other in fleet if other is not controller]
    dwell = 0.0 if settings.under_way else settings.settling + settings.sample_seconds
    reach, marks, track = controller.budget.reach(dwell), history.avoided, controller.track
    halted = controller.driver.legs.end is None
    metres = reach.metres - controller.driver.legs.remaining(position)
    if settings.under_way and settings.max_samples:  # a region to spare, so that the count ends the trip
        segments = (settings.max_samples - history.samples) / len(fleet)
        metres = min(metres, segments * history.segment_length + controller.budget.way_home(position) + 2 * cell)
    pending = [other.driver.route.readings for other in others]
    if settings.under_way:
        pending.append(_unmodelled_track(controller, settings, history.segment_length))
    return Request(
        controller.name,
        controller.driver.ticket,
        start=controller.driver.legs.end or position,
        home=home,
        seconds=metres / settings.boats[0].speed,
        limit=reach.limit,
        homeward=controller.homeward,
        pending=np.vstack([np.empty((0, 2)), *pending]),
        avoid=_avoid(others, settings, history, now),
        shun=_water_to_leave(controller, history) if settings.under_way else None,
        marks=marks,
        trail=track.places[track.trip.first_place :] if marks and halted else (),
        stalls=controller.driver.stalls * halted,
    )


def _water_to_leave(controller: BoatController, history: History) -> BaseGeometry | None:
    """Water that the boat must leave. Short legs to and fro close no segment, so the same plan would come for ever."""
    origins = history.lingering(controller.name, LINGER_SEGMENTS * history.segment_length / controller.boat.speed)
    radius = 1.1 * history.segment_length + controller.boat.arrival_radius
    return shapely.MultiPoint(origins).buffer(radius) if origins else None


def _unmodelled_track(controller: BoatController, settings: Settings, segment_length: float) -> np.ndarray:
    """Points along the stretch that the searches have not heard of: the probe's lag, the open segment, the route."""
    assert controller.position
    behind = segment_length / 2 + controller.boat.speed * max(
        target.response_time or 0.0 for target in settings.targets
    )
    path = controller.driver.legs.path(controller.position)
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


def _avoid(others: list[BoatController], settings: Settings, history: History, now: float) -> BaseGeometry | None:
    """Where no goal may lie: near goals that were aborted, and near the other boats' goals."""
    radius = max(BAR_RADII * max(boat.arrival_radius for boat in settings.boats), MIN_BAR_METRES)
    discs = [
        shapely.Point(bar.x, bar.y).buffer(radius) for bar in history.bars if now < bar.time + settings.bar_seconds
    ]
    for other in others if settings.separation else ():
        if point := (other.state in DRIVING and other.driver.legs.end) or other.position:
            discs.append(shapely.Point(point).buffer(settings.separation))
    return shapely.union_all(discs) if discs else None
