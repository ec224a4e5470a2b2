"""The search: turns topics into the mission's events, and its commands into goals."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from aas_ros.links.base import Link
from aas_ros.mission.events import Computed, Event, Go, Halt, Operator, Reading, Tick
from aas_ros.mission.notices import Notices
from aas_ros.mission.site import Site
from aas_ros.mission.status import State
from aas_ros.ros.inputs.boat_inputs import Inputs
from aas_ros.ros.launching.arguments import Arguments
from aas_ros.ros.launching.running import BaseNode
from aas_ros.ros.links import open_link
from aas_ros.ros.outputs.display import Display
from aas_ros.ros.outputs.health import Health
from aas_ros.ros.outputs.reports import Reports
from aas_ros.ros.services import Services
from aas_ros.ros.sim.wiring import CLOCK, Guard, Lockstep, simulated_world, time_step
from aas_ros.ros.worker import Worker
from aas_ros.runtime.loading import load_site
from aas_ros.runtime.runner import Runner, at_once
from aas_ros.settings import Settings

TICK_SECONDS = 0.1
STATUS_SECONDS = 0.25
PARTING_SECONDS = 0.3, 2.0  # for a last halt to leave the process; and at most, for it to be confirmed


class AreaSearchNode(BaseNode):
    def __init__(self, arguments: Arguments) -> None:
        world = simulated_world(arguments.settings) if arguments.simulated else None
        settings, site = (world.settings, world.site) if world else (arguments.settings, load_site(arguments.settings))
        own_clock = ["--ros-args", "--remap", f"/clock:={CLOCK}"] if world else []
        super().__init__("area_search_node", arguments.use_sim_time or bool(world), cli_args=own_clock)
        self._lockstep = None
        if world:
            settings = replace(settings, log_dir=Path(tempfile.mkdtemp(prefix="aas_simulation_")))
            self._lockstep = Lockstep(self, Guard(self, arguments.settings, settings), self._send)
        self.declare(settings)
        self._arguments, self._searching, self._writing = arguments, Worker(self, "search"), Worker(self, "log")
        send = self._lockstep.send if self._lockstep else self._send
        store = at_once if world else self._writing.submit  # a simulated boat would drive on while its goal waits
        self._runner = runner = Runner.open(settings, site, send, self._compute, bool(world), store, self.now())
        self._links: dict[str, Link] = {
            boat.name: open_link(self, settings, boat, partial(self._locate, boat.name)) for boat in settings.boats
        }
        self._inputs = Inputs(self, settings, self._hear)
        self._health = Health(self, runner, self._inputs, self._links)
        self._display = Display(self, runner.mission)
        self._reports = Reports(self, runner, world)
        real_links = {} if world else self._links  # a simulated boat stands still whenever its halt is withheld
        self._operator = Services(self, runner, real_links, self._load, self._publish)
        self._notices = Notices()
        self._state = State.WAITING
        self._ticked = 0.0
        self.every(TICK_SECONDS, self._tick)
        self.every(STATUS_SECONDS, self._publish)
        if self.on_sim_time:  # keep up with a clock that runs faster than the computer's
            self.create_timer(time_step(settings) / 2 if world else TICK_SECONDS, self._tick)
        self.get_logger().info(
            f"{'SIMULATION: ' if world else ''}{len(site.regions)} regions; the origin of {settings.map_frame} is at "
            f"{site.frame.latitude:.7f}, {site.frame.longitude:.7f}; the log is in {settings.log_dir}"
        )

    def close(self) -> None:
        """Halt the boats, and leave the log so that the mission can resume."""
        try:
            if not self._runner.mission.refusal("pause"):
                self._runner.handle(Operator(self.now(), "pause"))
                self._await_halts()
        finally:
            self._writing.close()
            self._runner.close()
            for link in self._links.values():
                link.close()
            self._operator.close()
            self._searching.close()
            self._reports.close()

    def _await_halts(self) -> None:
        self._operator.refuse()
        soonest, latest = (time.monotonic() + seconds for seconds in PARTING_SECONDS)
        while self.executor and time.monotonic() < (latest if self._operator.awaits_halt else soonest):
            self._poll_links(self.now())
            self.executor.spin_once(timeout_sec=0.05)
        for doubt in self._operator.unconfirmed_halts():
            self.get_logger().error(f"could not halt the boat, so stop it by hand: {doubt}")

    def _load(self) -> tuple[Settings, Site]:
        settings = self._arguments.reread()
        world = simulated_world(settings) if self._arguments.simulated else None
        return (world.settings, world.site) if world else (settings, load_site(settings))

    def _hear(self, event: Event) -> None:
        self._runner.handle(event)
        if isinstance(event, Reading):
            self._links[event.boat].show_reading(event.target, event.value)

    def _tick(self) -> None:
        now = self.now()
        if now > 0:  # simulated time is zero until its clock speaks
            self._poll_links(now)
            self._runner.handle(Tick(now))
            self._ticked = now
        self._operator.poll()
        self._pace_simulation()

    def _poll_links(self, now: float) -> None:
        for link in self._links.values():
            for event in link.poll(now):
                self._runner.handle(event)

    def _pace_simulation(self) -> None:
        """A simulation starts by itself once every input is heard, and waits while a job runs."""
        mission = self._runner.mission
        if self._lockstep and mission.error:  # a rehearsal must show a failure, as `aas simulate` does
            raise mission.error
        if not self._lockstep or self._searching.busy or mission.finished:
            return
        if not mission.history.started:
            if not all(source.messages for source in self._inputs.sources):
                self._lockstep.allow_next_tick(0.0)
                return
            self._runner.handle(Operator(self.now(), "start"))
        self._lockstep.allow_next_tick(self._ticked)

    def _compute(self, job: Callable[[], Computed]) -> None:
        self._searching.submit(job, self._on_computed)

    def _on_computed(self, computed: Computed) -> None:
        self._runner.handle(computed)
        self._tick()

    def _send(self, command: Go | Halt) -> None:
        link = self._links[command.boat]
        if isinstance(command, Go):
            link.send(command)
        else:
            link.halt(command)

    def _locate(self, name: str) -> tuple[float, float] | None:
        return next(boat.position for boat in self._runner.mission.status().boats if boat.name == name)

    def _publish(self) -> None:
        status = self._runner.status()
        if self._lockstep and self._lockstep.objection and status.state != State.FINISHED:
            status = replace(status, state=State.HOLDING, reason=f"not simulating while {self._lockstep.objection}")
        just_finished = status.state == State.FINISHED != self._state
        self._state = status.state
        self._display.update(status.boats, urgent=just_finished)
        self._health.publish(status)
        for notice in self._notices.news(status, self._runner.mission.history.flagged):
            self._links[notice.boat].announce(notice.text, notice.warning)
        if just_finished and self._arguments.final_report:
            self._reports.save_if_changed()


NODE = AreaSearchNode
