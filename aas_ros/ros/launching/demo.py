"""Run the simulated nodes as real processes, and follow them to the end."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from aas_ros.core.errors import InputError
from aas_ros.mission.status import State
from aas_ros.msg import SearchStatus
from aas_ros.ros.launching.description import NodeDescription
from aas_ros.ros.launching.interrupt import Interrupt
from aas_ros.ros.launching.network import stay_on_this_computer
from aas_ros.ros.launching.running import LATCHED, BaseNode, ros_context, spin_until

STOP_TIMEOUT = 10.0  # seconds for a node to end before it is killed


class Child:
    """A node's process. What it prints goes to a file, to be shown if it fails."""

    def __init__(self, description: NodeDescription, output: Path) -> None:
        self.description, self._output = description, output
        self._lines_told = 0
        options = ["--no-report", "--parent", str(os.getpid()), *description.arguments]
        command = [sys.executable, "-m", "aas_ros.ros", description.executable, *options]
        scratch = {"TMPDIR": str(output.parent), "ROS_LOG_DIR": str(output.parent)}
        with output.open("w") as file:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env={**os.environ, **scratch}
            )

    def new_lines(self) -> list[str]:
        """The whole lines that it has printed since the last call."""
        lines = self._output.read_text().split("\n")[self._lines_told : -1]
        self._lines_told += len(lines)
        return lines

    def failure(self) -> str:
        """The end of what it printed, without routine lines; or else its exit status."""
        lines = [line for line in self._output.read_text().splitlines() if not line.startswith("[INFO]")]
        return "\n".join(lines[-30:]) or f"{self.description.executable} ended with status {self.process.returncode}"


@contextmanager
def started(nodes: list[NodeDescription], scratch: Path) -> Iterator[list[Child]]:
    """Run the nodes for the length of the block. Their output and temporary files go in `scratch`."""
    children: list[Child] = []
    try:
        for number, node in enumerate(nodes):
            children.append(Child(node, scratch / f"node{number}.txt"))
        yield children
    finally:
        for child in children:
            child.process.send_signal(signal.SIGINT)
        for child in children:
            try:
                child.process.wait(STOP_TIMEOUT)
            except subprocess.TimeoutExpired:
                child.process.kill()


def run_demo(
    nodes: list[NodeDescription], scratch: Path, show: Callable[[SearchStatus], None], say: Callable[[str], None]
) -> Path:
    """Return the finished mission's log, which lies in `scratch`. Ctrl-C raises KeyboardInterrupt.

    `show` is given each status, and `say` each line of the shore node: its page's address, or why there is none.
    """
    stay_on_this_computer()
    interrupt, latest = Interrupt(), SearchStatus()

    def on_status(status: SearchStatus) -> None:
        nonlocal latest
        if Path(status.log_file).is_relative_to(scratch):  # and so not another search's
            latest = status
            show(status)

    def done() -> bool:
        if interrupt.requested:
            raise KeyboardInterrupt
        for child in children:
            if child.description.executable == "shore_node":
                for line in child.new_lines():
                    say(line)
            if child.description.essential and child.process.poll() is not None:
                raise InputError(child.failure())
        if latest.state == State.FAULT:
            raise InputError(f"the search stopped with a fault: {latest.reason}")
        return latest.state == State.FINISHED

    with started(nodes, scratch) as children, ros_context([]):
        node = BaseNode("aas_demo")
        node.create_subscription(SearchStatus, "area_search_node/status", on_status, LATCHED)
        spin_until(node, done)
    return Path(latest.log_file)
