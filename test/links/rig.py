"""A link joined to its navigator, on a clock that the test drives, so that no test waits out a time-out."""

import time

import pytest

from aas_ros.mission.events import Control, Fault, Go, GoalResult, Halt
from aas_ros.settings import AreaSettings, BoatSettings, Settings
from test.links.autopilot import FRAME
from test.links.navigators import DATUM, NAVIGATORS, Absent, Mavros

STEP = 0.2
PATIENCE = 30  # real seconds; only a failing test waits this long


class Rig:
    def __init__(self, kind, ros):
        self.kind, self.ros = kind, ros
        self.navigator = NAVIGATORS[kind](ros)
        self.link, self.events, self.now = None, [], 1000.0
        self._goal_id = 0

    @property
    def hull(self):
        return self.navigator.hull

    def open(self, listen_only=False, **overrides):
        """Start the link afresh, as after a crash."""
        if self.link:
            self.link.close()
        boat = BoatSettings(**{"speed": self.hull.speed, **self.navigator.settings, **overrides})
        self.events = []
        if self.ros:
            from aas_ros.ros.links import open_link

            settings = Settings(area=AreaSettings(datum=tuple(DATUM)))
            self.link = open_link(self.ros.node, settings, boat, lambda: self.hull.position, listen_only)
        else:
            from aas_ros.links.mavlink import MavlinkLink

            self.link = MavlinkLink(boat, listen_only)
        return self

    def ready(self):
        self.open().until(lambda: self.ours)
        self.run(2)
        return self

    def restart_navigator(self):
        position = self.hull.position
        self.navigator.close()
        self.navigator = NAVIGATORS[self.kind](self.ros, position=position)

    def lose_navigator(self):
        """End the navigator, or MAVROS, and wait until the link knows."""
        self.navigator.close()
        self.navigator = Absent(self.hull)
        self.until(lambda: not self.link.reachable)

    def restart_mavros(self, timesync, meanwhile=lambda: None):
        self.lose_navigator()
        meanwhile()
        self.run(10)
        self.navigator = Mavros(self.ros, self.hull)
        self.navigator.timesync = timesync
        self.until(lambda: self.link.reachable)
        self.run(10)

    def step(self, seconds=STEP):
        self._deliver()
        self.navigator.step(STEP)
        self._deliver()
        self.now += seconds
        self.events += self.link.poll(self.now)

    def _deliver(self):
        """Run ROS callbacks until none is ready. Within one process, DDS delivers as it publishes."""
        if not self.ros:
            return
        from rclpy.executors import TimeoutException

        while True:
            try:
                task, _, _ = self.ros.executor.wait_for_ready_callbacks(timeout_sec=0)
            except TimeoutException:
                return
            task()
            task.result()

    def run(self, seconds):
        for _ in range(round(seconds / STEP)):
            self.step()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                pytest.fail(f"the condition never held; the last events were {self.events[-10:]}")
            self.step()
            time.sleep(0.001)

    def go(self, x, y):
        self._goal_id += 1
        self.link.send(Go("boat", self._goal_id, x, y, *FRAME.to_degrees(x, y), 0.5))
        return self._goal_id

    def under_way(self, x=0, y=500):
        """Send a far goal, and let the boat get some way toward it."""
        goal_id = self.go(x, y)
        self.run(6)
        assert self.hull.goal == pytest.approx((x, y), abs=0.05)
        return goal_id

    def halt(self):
        self.link.halt(Halt("boat", *self.hull.position, *FRAME.to_degrees(*self.hull.position)))

    def stays(self, within=4.0):
        """Whether the boat keeps its place for a good while."""
        start = self.hull.position
        self.run(12)
        return self.hull.position == pytest.approx(start, abs=within)

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def ours(self):
        return bool(self.all(Control)) and self.all(Control)[-1].ours

    @property
    def reason(self):
        return self.all(Control)[-1].reason if self.all(Control) else ""

    @property
    def results(self):
        return [(event.goal_id, event.result) for event in self.all(GoalResult)]

    @property
    def faults(self):
        return [event.reason for event in self.all(Fault)]

    def close(self):
        if self.link:
            self.link.close()
        self.navigator.close()
