"""Run slow jobs on one thread, and hand their results back on the node's."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from rclpy.node import Node


class Worker:
    def __init__(self, node: Node, name: str) -> None:
        self._thread = ThreadPoolExecutor(1, name)
        self._jobs: deque[tuple[Future, Callable[[Any], None]]] = deque()
        self._wake = node.create_guard_condition(self._deliver)

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, job: Callable[[], Any], then: Callable[[Any], None]) -> None:
        """Run `job` after those before it, then call `then` with its result on the node's thread."""
        future = self._thread.submit(job)
        self._jobs.append((future, then))
        future.add_done_callback(lambda _: self._wake.trigger())

    def close(self) -> None:
        """Wait for the job in hand, and drop the rest."""
        self._thread.shutdown(cancel_futures=True)

    def _deliver(self) -> None:
        while self._jobs and self._jobs[0][0].done():
            future, then = self._jobs.popleft()
            then(future.result())
