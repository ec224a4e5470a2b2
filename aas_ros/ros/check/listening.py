"""Listen to a boat for a few seconds, through the search node's own inputs and links. No goal is sent."""

import time
from collections import defaultdict
from collections.abc import Iterator

from aas_ros.links.autopilot import AutopilotLink
from aas_ros.links.base import Link
from aas_ros.mission.events import Battery, Control, Event, Fault, Immersion, Reading, Tick
from aas_ros.mission.mission import Mission
from aas_ros.mission.status import BoatStatus
from aas_ros.ros.check import autopilot
from aas_ros.ros.check import findings as dockside
from aas_ros.ros.check.findings import Finding
from aas_ros.ros.inputs.boat_inputs import Inputs
from aas_ros.ros.inputs.subscriptions import UNPUBLISHED
from aas_ros.ros.launching.running import BaseNode, ros_context, spin_until
from aas_ros.ros.links import open_link
from aas_ros.runtime.loading import load_site
from aas_ros.settings import Settings

PATIENCE_SECONDS = 25.0  # for a boat that has not been heard: ROS can take long to discover it on a busy computer


class CheckNode(BaseNode):
    """Collects what the mission's topics and links say."""

    def __init__(self, settings: Settings, namespace: str) -> None:
        self._site = load_site(settings)
        self._mission = Mission(settings, self._site)  # never started, so it only watches
        super().__init__("aas_check", namespace=namespace)
        self._readings: dict[tuple[str, str], list[float]] = defaultdict(list)
        self._latest: dict[tuple[str | None, type], Event] = {}
        self._inputs = Inputs(self, settings, self._note)
        self._links = [open_link(self, settings, boat, listen_only=True) for boat in settings.boats]
        self._autopilots = [link for link in self._links if isinstance(link, AutopilotLink)]
        for link in self._autopilots:
            link.wanted_parameters = autopilot.PARAMETERS
        self.every(0.1, self._tick)

    @property
    def still_reading(self) -> bool:
        """Whether an autopilot's parameters or fence are still on their way."""
        return any(link.still_reading for link in self._autopilots)

    @property
    def hears_every_boat(self) -> bool:
        """Whether each link answers, each boat has a position, and each topic that has a publisher has spoken."""
        sources = [source for source in self._inputs.sources if source.trouble() != UNPUBLISHED]
        return (
            all(link.reachable for link in self._links)
            and all(boat.position or boat.rejected_positions for boat in self._mission.status().boats)
            and all(source.messages for source in sources)
        )

    def findings(self) -> Iterator[Finding]:
        """What has been heard so far, boat by boat."""
        settings = self._mission.settings
        yield from dockside.check_log(settings)
        for link, status in zip(self._links, self._mission.status().boats, strict=True):
            prefix = f"{link.boat.name}: " if len(settings.boats) > 1 else ""
            yield from (Finding(ok, prefix + text) for ok, text in self._check(link, status))

    def close(self) -> None:
        for link in self._links:
            link.close()

    def _tick(self) -> None:
        for link in self._links:
            for event in link.poll(self.now()):
                self._note(event)
        self._mission.handle(Tick(self.now()))

    def _note(self, event: Event) -> None:
        self._mission.handle(event)
        if isinstance(event, Reading):
            self._readings[event.boat, event.target].append(event.value)
        elif isinstance(event, Battery | Control | Fault | Immersion):
            self._latest[event.boat, type(event)] = event

    def _check(self, link: Link, status: BoatStatus) -> Iterator[Finding]:
        settings, boat = self._mission.settings, link.boat
        for source in self._inputs.sources:
            if source.boat == boat.name:
                heard = f"{source.messages} messages" + (source.clock_note and f" ({source.clock_note})")
                yield Finding(not source.trouble(), f"{source.role} on {source.topic}: {source.trouble() or heard}")
        yield from dockside.check_position(status, self._site, settings.area.approach)
        for target in settings.targets:
            if readings := self._readings[boat.name, target.name]:
                yield dockside.check_readings(target, readings)
        for event in self._latest.values():
            if isinstance(event, Battery) and event.boat == boat.name:
                yield dockside.check_battery(boat, event.charge)
            elif isinstance(event, Immersion) and event.boat == boat.name:
                yield Finding(event.wet, f"the sonde is in {'water' if event.wet else 'air'}")
            elif isinstance(event, Control) and event.boat == boat.name:
                # At the dock a boat is in MANUAL, or disarmed, so that is no problem.
                state = f"it answers ({event.reason or 'it would take our goals'})" if link.reachable else event.reason
                yield Finding(link.reachable, f"{boat.link} link: {state}")
            elif isinstance(event, Fault) and event.boat == boat.name:
                yield Finding(False, event.reason)
        if isinstance(link, AutopilotLink) and link.reachable:
            yield from autopilot.check_parameters(link.configuration.parameters, boat)
            yield from autopilot.check_fence(link.fence, self._site, status.position)


def listen(settings: Settings, namespace: str, seconds: float) -> list[Finding]:
    """Listen in a ROS namespace for `seconds`, or longer while answers may still come, and return the findings."""
    with ros_context([]):
        node = CheckNode(settings, namespace)
        findings: list[Finding] = []
        start = time.monotonic()

        def done() -> bool:
            waited = time.monotonic() - start
            if waited >= seconds and (node.hears_every_boat or waited >= PATIENCE_SECONDS) and not node.still_reading:
                findings.extend(node.findings())
            return bool(findings)

        spin_until(node, done)
    return findings
