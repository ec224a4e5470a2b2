"""Real ROS 2 processes for tests, and a node inside the test to talk to them.

    def test_it(ros):
        status = ros.watch(SearchStatus, "/area_search_node/status", LATCHED)
        node = ros.start_node("area_search_node", "--ros-args", "--params-file", mission)
        ros.wait_for(lambda: status and status[-1].state == "ready", "the node to be ready")
        assert ros.call("/area_search_node/start").success
        assert node.stop() == 0

The test's node spins only inside `wait_for` and `call`, so its callbacks and timers need no locks.
"""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from aas_ros.ros.launching.network import stay_on_this_computer

rclpy = pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy  # noqa: E402
from std_srvs.srv import Trigger  # noqa: E402

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
BEST_EFFORT = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
PATIENCE = 90  # seconds; only a failing test waits this long
DOMAINS = range(60, 100)


class Process:
    """A child in a process group of its own, with its output in a file."""

    def __init__(self, command, output, environment, cwd):
        self._output = output
        with output.open("w") as file:
            self.popen = subprocess.Popen(
                command, stdout=file, stderr=subprocess.STDOUT, env=environment, cwd=cwd, start_new_session=True
            )

    @property
    def output(self):
        return self._output.read_text()

    @property
    def ended(self):
        return self.popen.poll() is not None

    def stop(self):
        """Press Ctrl-C, and return the exit status."""
        self._signal(signal.SIGINT)
        return self.popen.wait(PATIENCE)

    def kill(self):
        self._signal(signal.SIGKILL)
        self.popen.wait()

    def _signal(self, number):
        if not self.ended:
            os.killpg(self.popen.pid, number)


class Ros:
    """One test's ROS domain, on loopback."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self._lock, self.domain = _claim_domain()
        stay_on_this_computer()
        self.environment = {**os.environ, "ROS_DOMAIN_ID": str(self.domain), "ROS_LOG_DIR": str(folder / "ros_log")}
        self.context = rclpy.Context()
        self.context.init(args=[], domain_id=self.domain, initialize_logging=False)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.node = self.add_node("test_probe")

    def add_node(self, name, **options):
        """Another node inside the test's process."""
        node = rclpy.create_node(name, context=self.context, enable_rosout=False, **options)
        self.executor.add_node(node)
        return node

    def start(self, *command):
        output = self.folder / f"process{len(self.processes)}.txt"
        self.processes.append(Process([str(word) for word in command], output, self.environment, self.folder))
        return self.processes[-1]

    def start_node(self, executable, *arguments):
        return self.start(sys.executable, "-m", "aas_ros.ros", executable, *arguments)

    def start_aas(self, *arguments):
        return self.start(sys.executable, "-m", "aas_ros.cli", *arguments)

    def watch(self, message_type, topic, qos=100):
        """Return a list that grows with the topic's messages."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def wait_for(self, condition, what, seconds=PATIENCE):
        """Spin until `condition()` is true, and return its value. A failure shows every process's output."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            if time.monotonic() > deadline:
                outputs = (f"--- {process.popen.args}\n{process.output[-4000:]}" for process in self.processes)
                pytest.fail("\n".join([f"waited {seconds} s for {what}", *outputs]))
            self.executor.spin_once(timeout_sec=0.05)
        return value

    def wait_for_exit(self, process, seconds=PATIENCE):
        self.wait_for(lambda: process.ended, "the process to end", seconds)
        return process.popen.returncode

    def call(self, service):
        """Call a Trigger service, and return its response."""
        client = self.node.create_client(Trigger, service)
        self.wait_for(client.service_is_ready, service)
        calls = [client.call_async(Trigger.Request())]
        # DDS can lose a call that is made while discovery is still going on.
        again = self.node.create_timer(20, lambda: calls.append(client.call_async(Trigger.Request())))
        (answered, *_) = self.wait_for(lambda: [call for call in calls if call.done()], f"the answer of {service}")
        self.node.destroy_timer(again)
        self.node.destroy_client(client)
        return answered.result()

    def close(self):
        for process in self.processes:  # Ctrl-C first, so that DDS frees its shared memory
            process._signal(signal.SIGINT)
        for process in self.processes:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.popen.wait(5)
            process.kill()
        nodes = self.executor.get_nodes()
        self.executor.shutdown()
        for node in nodes:
            node.destroy_node()
        self.context.shutdown()
        self._lock.close()


def _claim_domain():
    """A domain id that no other test on this machine holds, and the open file that keeps it so."""
    for domain in DOMAINS:
        lock = Path(tempfile.gettempdir(), f"aas_ros_test_{os.getuid()}_domain_{domain}.lock").open("w")  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
        else:
            return lock, domain
    raise RuntimeError("every test domain is in use")
