"""Publish the status, the site and the diagnostics, and log each change of state."""

import time
from collections.abc import Mapping
from dataclasses import replace

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from std_msgs.msg import Header

from aas_ros.links.base import Link
from aas_ros.mission.notices import describe
from aas_ros.mission.status import BoatStatus, State, Status
from aas_ros.msg import SearchStatus, Site
from aas_ros.ros.inputs.boat_inputs import Inputs
from aas_ros.ros.launching.running import LATCHED, BaseNode
from aas_ros.ros.outputs.messages import diagnostic, site_message, status_message
from aas_ros.runtime.runner import Runner

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
LEVELS = {State.FAULT: ERROR, State.HOLDING: WARN, State.SUSPENDED: WARN}
DIAGNOSTICS_SECONDS = 1.0


class Health:
    def __init__(self, node: BaseNode, runner: Runner, inputs: Inputs, links: Mapping[str, Link]) -> None:
        self._node, self._runner, self._inputs, self._links = node, runner, inputs, links
        self._site = node.create_publisher(Site, "~/site", LATCHED)
        self._site_shown: object = None
        self._status = node.create_publisher(SearchStatus, "~/status", LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged = ""
        self._diagnosed = 0.0

    def publish(self, status: Status) -> None:
        """Publish the mission's `status`, with what the inputs and the links know of its causes."""
        mission = self._runner.mission
        status = replace(status, boats=[self._with_troubles(boat) for boat in status.boats])
        header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=mission.settings.map_frame)
        if status.state != State.FINISHED:  # the mission knows that data is missing; the inputs know why
            causes = [f"{source.topic}: {source.problem}" for source in self._inputs.sources if source.problem]
            status = replace(status, reason="; ".join(filter(None, [status.reason, *causes])))
        if (shown := (mission.terms, mission.site, status.marks)) != self._site_shown:
            self._site_shown = shown
            self._site.publish(site_message(header, mission.site, mission.terms, status.marks))
        message = status_message(header, status, mission.verdicts, mission.settings)
        message.metres = float(sum(track.trip.distance for track in mission.history.tracks.values()))
        message.log_file = str(self._runner.log.path) if self._runner.log else ""
        self._status.publish(message)
        if (line := describe(status.state, status.reason)) != self._logged:
            self._logged = line
            self._node.get_logger().info(line)
        if time.monotonic() - self._diagnosed >= DIAGNOSTICS_SECONDS:
            self._diagnosed = time.monotonic()
            self._diagnostics.publish(DiagnosticArray(header=header, status=self._diagnose(status)))

    def _with_troubles(self, boat: BoatStatus) -> BoatStatus:
        """Add those that do not hold the boat: a silent sounder or battery, and a halt that cannot be confirmed."""
        link = self._links[boat.name]
        sources = (
            each for each in self._inputs.sources if each.boat == boat.name and each.role in ("battery", "depth")
        )
        troubles = [f"no {source.role} on {source.topic}" for source in sources if source.trouble()]
        if link.halt_unconfirmed and not link.reachable and boat.state is not State.HOME:
            troubles.append(f"the halt is not confirmed: {link.halt_unconfirmed}")
        return replace(boat, troubles=boat.troubles + troubles)

    def _diagnose(self, status: Status) -> list[DiagnosticStatus]:
        node = self._node.get_fully_qualified_name().lstrip("/")
        counts = {"accepted": status.readings, **{f"rejected: {why}": n for why, n in status.rejected.items()}}
        level = LEVELS.get(status.state, OK)
        entries = [diagnostic(f"{node}: mission", level, describe(status.state, status.reason), counts)]
        for boat in status.boats:
            level = LEVELS.get(boat.state, WARN if boat.troubles else OK)
            text = describe(boat.state, "; ".join(dict.fromkeys(filter(None, [boat.reason, *boat.troubles]))))
            rejected = {f"positions rejected: {why}": n for why, n in boat.rejected_positions.items()}
            entries.append(diagnostic(f"{node}: {boat.name}", level, text, rejected))
        for source in self._inputs.sources:
            trouble = source.trouble()
            level = ERROR if trouble else WARN if source.foreign_clock else OK
            text = f"{source.topic}: {trouble or source.clock_note or 'ok'}"
            values = {"topic": source.topic, "messages": source.messages}
            entries.append(diagnostic(f"{node}: {source.boat} {source.role}", level, text, values))
        return entries
