"""Listen to a boat for a few seconds, through the search node's own inputs and links. Nothing is sent."""

import time
from collections import defaultdict
from collections.abc import Iterator

from aas_ros.mission.events import Battery, Control, Event, Fault, Immersion, Reading, Tick
from aas_ros.mission.mission import Mission
from aas_ros.mission.status import BoatStatus
from aas_ros.ros.check import findings as dockside
from aas_ros.ros.check.findings import Finding
from aas_ros.ros.inputs.boat_inputs import Inputs
from aas_ros.ros.launching.running import BaseNode, ros_context, spin_until
from aas_ros.ros.links import open_link
from aas_ros.runtime.loading import load_site
from aas_ros.settings import BoatSettings, Settings


class CheckNode(BaseNode):
    def __init__(self, settings: Settings, namespace: str) -> None:
        self._mission = Mission(settings, load_site(settings))  # never started, so it only watches
        super().__init__("aas_check", namespace=namespace)
        self._readings: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        self._latest: dict[tuple[str | None, type], Event] = {}
        self._inputs = Inputs(self, settings, self._note)
        self._links = [open_link(self, settings, boat, listen_only=True) for boat in settings.boats]
        self.every(0.1, self._tick)

    def findings(self) -> Iterator[Finding]:
        settings = self._mission.settings
        yield from dockside.check_log(settings)
        for boat, status in zip(settings.boats, self._mission.status().boats, strict=True):
            prefix = f"{boat.name}: " if len(settings.boats) > 1 else ""
            yield from (Finding(ok, prefix + text) for ok, text in self._check(boat, status))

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
            self._readings[event.boat, event.target].append((event.time, event.value))
        elif isinstance(event, Battery | Control | Fault | Immersion):
            self._latest[event.boat, type(event)] = event

    def _check(self, boat: BoatSettings, status: BoatStatus) -> Iterator[Finding]:
        settings = self._mission.settings
        for source in self._inputs.sources:
            if source.boat == boat.name:
                heard = f"{source.messages} messages" + (source.clock_note and f" ({source.clock_note})")
                yield Finding(not source.trouble(), f"{source.role} on {source.topic}: {source.trouble() or heard}")
        yield from dockside.check_position(status, self._mission.site, settings.area.approach)
        for target in settings.targets:
            if readings := self._readings[boat.name, target.name]:
                yield dockside.check_readings(target, readings)
        for event in self._latest.values():
            if isinstance(event, Battery) and event.boat == boat.name:
                yield dockside.check_battery(boat, event.charge)
            elif isinstance(event, Immersion) and event.boat == boat.name:
                yield Finding(event.wet, f"the sonde is in {'water' if event.wet else 'air'}")
            elif isinstance(event, Control) and event.boat == boat.name:
                yield Finding(event.ours, f"{boat.link} link: {event.reason or 'the navigator would take our goals'}")
            elif isinstance(event, Fault) and event.boat == boat.name:
                yield Finding(False, event.reason)


def listen(settings: Settings, namespace: str, seconds: float) -> list[Finding]:
    with ros_context([]):
        node = CheckNode(settings, namespace)
        findings: list[Finding] = []
        deadline = time.monotonic() + seconds

        def done() -> bool:
            if time.monotonic() >= deadline:
                findings.extend(node.findings())
            return bool(findings)

        spin_until(node, done)
    return findings
