"""Write reports from the mission log, off the node's own thread."""

import contextlib
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from aas_ros.io.log import MissionLog, read_outcome
from aas_ros.mission.outcome import Outcome
from aas_ros.ros.launching.running import BaseNode
from aas_ros.ros.worker import Worker
from aas_ros.runtime.runner import Runner
from aas_ros.sim.world import World


def write_report(log: Path, out: Path, world: World | None) -> Outcome:
    """In a simulation, `world` adds the truth."""
    from aas_ros.report.results import write_results

    outcome = read_outcome(log)
    if world:
        outcome = world.judge(outcome)
    write_results(outcome, out)
    return outcome


class Reports:
    """Serves `~/save_report`. Each report gets a new folder beside the log."""

    def __init__(self, node: BaseNode, runner: Runner, world: World | None) -> None:
        self._node, self._runner, self._world = node, runner, world
        self._worker = Worker(node, "report")
        self._saved: object = None
        node.create_service(Trigger, "~/save_report", self._on_request, callback_group=ReentrantCallbackGroup())

    def save(self, then: Callable[[Trigger.Response], object] = lambda _: None) -> None:
        """Begin a report of every reading so far. `then` gets the answer."""

        def announce(response: Trigger.Response) -> None:
            self._node.get_logger().info(f"report: {response.message}")
            then(response)

        assert self._runner.log
        self._worker.submit(partial(self._write, self._runner.log, self._runner.log.path), announce)

    def save_if_changed(self) -> None:
        """As at the end of a trip, which a `stop` afterwards only repeats."""
        history = self._runner.mission.history
        if (content := (history, history.accepted, len(history.revisions))) != self._saved:
            self._saved = content
            self.save()

    def close(self) -> None:
        self._worker.close()

    async def _on_request(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        answer = Future(executor=self._node.executor)
        self.save(answer.set_result)
        return await answer

    def _write(self, open_log: MissionLog, log: Path) -> Trigger.Response:
        """`log` is the file that was open when the report was asked for."""
        with contextlib.suppress(OSError):  # then the report is of what the disk has
            open_log.sync()
        names = (f"{log.stem}-report-{number}" for number in count(1))
        out = next(folder for name in names if not (folder := log.with_name(name)).exists())
        try:
            out.mkdir()
            write_report(log, out, self._world)
        except Exception as error:  # a report is never worth ending a mission for
            return Trigger.Response(success=False, message=f"not written: {error}")
        return Trigger.Response(success=True, message=str(out / "report.html"))
