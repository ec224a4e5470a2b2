"""The operator's services. Those that must wait answer later, so none holds up the node."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, get_args

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from aas_ros.core.errors import InputError
from aas_ros.links.base import Link
from aas_ros.mission.events import Action, Operator
from aas_ros.mission.notices import describe
from aas_ros.mission.records import Revision
from aas_ros.mission.site import Site
from aas_ros.mission.terms import Terms
from aas_ros.ros.launching.running import BaseNode
from aas_ros.ros.worker import Worker
from aas_ros.runtime.runner import Runner
from aas_ros.settings import Settings
from aas_ros.srv import Revise

CONFIRM_SECONDS = 5.0  # that an answer waits for the navigators to confirm a halt; a dead link shows within four
NO_TIME = "simulated time has not begun"


class Services:
    """`load` reads the mission file again, on another thread. `changed` is called when the status has changed."""

    def __init__(
        self,
        node: BaseNode,
        runner: Runner,
        links: Mapping[str, Link],
        load: Callable[[], tuple[Settings, Site]],
        changed: Callable[[], None],
    ) -> None:
        self._node, self._runner, self._links, self._load, self._changed = node, runner, links, load, changed
        self._worker = Worker(node, "revise")
        self._halts: list[tuple[float, Future]] = []  # each answer that waits, with its deadline
        self._ending = False
        group = ReentrantCallbackGroup()
        for action in get_args(Action):
            node.create_service(Trigger, f"~/{action}", self._operator(action), callback_group=group)
        node.create_service(Trigger, "~/reload", self._on_reload, callback_group=group)
        node.create_service(Revise, "~/revise", self._on_revise, callback_group=group)

    @property
    def awaits_halt(self) -> bool:
        """Whether a navigator may yet confirm that its boat has halted."""
        return any(link.reachable for link in self._unhalted())

    def unconfirmed_halts(self) -> list[str]:
        """A line for each boat that may still drive to a goal of ours."""
        return [f"the halt of {link.boat.name} is not confirmed: {link.halt_unconfirmed}" for link in self._unhalted()]

    def poll(self) -> None:
        """Answer the calls that waited for a halt."""
        while self._halts and (not self.awaits_halt or time.monotonic() > self._halts[0][0]):
            self._halts.pop(0)[1].set_result(None)

    def refuse(self) -> None:
        """Take no more orders, as the node is ending."""
        self._ending = True

    def close(self) -> None:
        self._worker.close()

    def _unhalted(self) -> list[Link]:
        """A boat that is home is never halted: its last goal is where it lies."""
        tracks = self._runner.mission.history.tracks
        return [link for name, link in self._links.items() if link.halt_unconfirmed and not tracks[name].trip.arrived]

    def _operator(self, action: Action) -> Callable[[Any, Any], Any]:
        async def serve(_: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
            trouble = self._obey(action)
            if action in ("pause", "stop") and not trouble:
                if self.awaits_halt:
                    self._halts.append((time.monotonic() + CONFIRM_SECONDS, Future(executor=self._node.executor)))
                    await self._halts[-1][1]
                if doubts := self.unconfirmed_halts():
                    trouble = "; ".join([*doubts, "stop the boat by hand"])
            status = self._runner.status()
            return Trigger.Response(success=not trouble, message=trouble or describe(status.state, status.reason))

        return serve

    def _obey(self, action: Action) -> str:
        """Return why the action is refused, or nothing."""
        if self._ending:
            return "the node is ending"
        if refusal := self._runner.mission.refusal(action) or ("" if self._node.now() else NO_TIME):
            return refusal
        try:
            self._runner.handle(Operator(self._node.now(), action))
        except InputError as error:
            return str(error)
        self._changed()
        return ""

    async def _on_reload(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        return await self._change(self._runner.reloading(self._load), response)

    async def _on_revise(self, request: Revise.Request, response: Revise.Response) -> Revise.Response:
        corners = [(float(point.x), float(point.y)) for point in request.outline.points]

        def make(terms: Terms, site: Site) -> Revision:
            return terms.from_client(site, request.zone, corners, request.boat, request.endurance_minutes)

        return await self._change(self._runner.revising(make), response)

    async def _change(self, prepare: Callable[[], Callable[[float], str]], response: Any) -> Any:
        prepared = Future(executor=self._node.executor)
        self._worker.submit(partial(_attempt, prepare), prepared.set_result)
        apply, trouble = await prepared
        trouble = trouble or ("" if self._node.now() else NO_TIME)
        summary, trouble = (None, trouble) if trouble else _attempt(partial(apply, self._node.now()))
        response.success, response.message = not trouble, summary or f"nothing has changed: {trouble}"
        self._node.get_logger().info(response.message)
        self._changed()
        return response


def _attempt(work: Callable[[], Any]) -> tuple[Any, str]:
    """The result, or what went wrong."""
    try:
        return work(), ""
    except Exception as error:  # no request is worth ending a mission for
        return None, str(error) if isinstance(error, InputError) else repr(error)
