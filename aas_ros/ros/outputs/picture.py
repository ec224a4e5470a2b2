"""Publish `~/markers` within what a radio link carries.

Two latched publishers share the topic. One sends the whole picture, as often as its size allows. In between, the other
sends only the boats. A subscriber that comes late is given the last message of each.
"""

import math

import numpy as np
from rclpy.serialization import serialize_message
from visualization_msgs.msg import Marker, MarkerArray

from aas_ros.mission.mission import Mission
from aas_ros.mission.site import Point
from aas_ros.mission.status import BoatStatus
from aas_ros.ros.launching.running import BaseNode, TargetPublisher
from aas_ros.ros.outputs.markers import LakeMarkers
from aas_ros.ros.outputs.pen import numbered

# Bits per second. Together they leave room under 100,000 for DDS's headers; the `markers` benchmark measures the sum.
PICTURE_RATE, BOATS_RATE = 55_000, 25_000


class PacedMarkers:
    """Publishers of every target's markers. After a message they are not `due` until `rate` has carried it."""

    def __init__(self, node: BaseNode, mission: Mission, rate: float) -> None:
        self.due = -math.inf
        self.shown: object = None  # what the last message was drawn from
        self._rate, self._publisher = rate, TargetPublisher(node, MarkerArray, "markers", mission.settings)

    def publish(self, markers: dict[str, list[Marker]], shown: object, now: float) -> None:
        """Send each target its markers."""
        messages = {target: serialize_message(MarkerArray(markers=numbered(each))) for target, each in markers.items()}
        for target, message in messages.items():
            self._publisher.publish(target, message)
        self.shown, self.due = shown, max(self.due, now) + 8 * max(map(len, messages.values())) / self._rate


class Picture:
    """Draws the mission as it is now: a reload or a new survey replaces its site, settings and history."""

    def __init__(self, node: BaseNode, mission: Mission) -> None:
        self._mission = mission
        self._whole, self._boats = (PacedMarkers(node, mission, rate) for rate in (PICTURE_RATE, BOATS_RATE))
        self._latest: dict[str, list[Point]] = {}  # each boat's track since the last whole picture
        self._begin()

    def update(self, boats: list[BoatStatus], now: float, urgent: bool) -> None:
        """Publish what has changed, if it is due or `urgent`. `now` is in seconds, on a steady clock."""
        mission = self._mission
        if mission.history is not self._history or mission.site.regions is not self._regions:
            self._begin()
        for boat in boats:
            self._follow(boat)
        fleet = [(boat.position, boat.route, boat.goal, boat.home) for boat in boats]
        scene = [fleet, self._history.accepted, len(self._history.marks), mission.site, mission.settings]
        scene += [found.verdicts.tobytes() for found in mission.verdicts.values()]
        whole = scene != self._whole.shown and (urgent or now >= self._whole.due)
        if fleet != self._boats.shown and (whole or now >= self._boats.due):  # so the two latched messages agree
            markers = self._draw_boats(boats)
            self._boats.publish({target.name: markers for target in mission.settings.targets}, fleet, now)
        if whole:
            self._latest = {name: places[-2:] for name, places in self._latest.items()}
            self._whole.publish(self._draw_whole(boats), scene, now)

    def _begin(self) -> None:
        site = self._mission.site
        self._history, self._regions = self._mission.history, site.regions
        self._lake = LakeMarkers(self._mission.settings.map_frame, site.lake, site.regions)
        self._latest.clear()

    def _follow(self, boat: BoatStatus) -> None:
        places = self._latest.setdefault(boat.name, [])
        if boat.position and (not places or math.dist(places[-1], boat.position) > self._lake.pen.unit / 2):
            places.append(boat.position)

    def _draw_boats(self, boats: list[BoatStatus]) -> list[Marker]:
        return [marker for boat in boats for marker in self._lake.boat(boat, self._latest[boat.name])]

    def _draw_whole(self, boats: list[BoatStatus]) -> dict[str, list[Marker]]:
        mission, lake, history = self._mission, self._lake, self._history
        shared = [
            *lake.hazards(mission.site.keep_out, history.marks),
            *(lake.track(boat.name, history.track(boat.name)) for boat in boats),
            *self._draw_boats(boats),
        ]
        pictures = {}
        for target in mission.settings.targets:
            found = mission.verdicts.get(target.name)
            verdicts = found.verdicts if found else np.full(len(self._regions), "undecided")
            dots = lake.readings(history.readings(target.name)[:, 1:])
            pictures[target.name] = [*lake.verdicts(target, verdicts), *dots, *shared]
        return pictures
