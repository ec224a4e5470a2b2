"""MAVLink on the wire."""

import contextlib
import math
import os
import random
import socket

import pytest
import shapely
from pymavlink.dialects.v20 import common as mavlink

from aas_ros.core.errors import InputError
from aas_ros.links.mavlink import MavlinkLink
from aas_ros.mission.events import Depth, Fence, Fix
from aas_ros.settings import BoatSettings
from test.links.autopilot import FRAME, Autopilot, Rover, Udp, free_port, polygon


@pytest.fixture
def kind():
    return "mavlink"


class Stream:
    """The autopilot's end of a TCP connection or a serial line."""

    def __init__(self, descriptor):
        self.descriptor = descriptor
        os.set_blocking(descriptor, False)

    def read(self):
        with contextlib.suppress(BlockingIOError):
            return os.read(self.descriptor, 65536)
        return b""

    def write(self, data):
        os.write(self.descriptor, data)

    def close(self):
        os.close(self.descriptor)


def rewire(rig, wire):
    rig.navigator.close()
    Autopilot.__init__(rig.navigator, rig.hull, wire)


def obeys(rig):
    rig.until(lambda: rig.ours)
    rig.go(0, 5000)
    rig.until(lambda: rig.hull.goal or rig.results)
    return rig.hull.goal == pytest.approx((0, 5000), abs=0.05)


def test_we_speak_as_the_vehicles_computer_and_never_arm_or_change_mode(rig):
    rig.ready().navigator.received.clear()
    rig.under_way()
    rig.halt()
    rig.hull.reboot()
    rig.run(10)
    received = rig.navigator.received
    assert {(message.get_srcSystem(), message.get_srcComponent()) for message in received} == {(7, 191)}
    assert {(message.get_type(), getattr(message, "command", None)) for message in received} == {
        ("HEARTBEAT", None),
        ("SET_POSITION_TARGET_GLOBAL_INT", None),
        ("COMMAND_LONG", mavlink.MAV_CMD_SET_MESSAGE_INTERVAL),
        ("COMMAND_LONG", mavlink.MAV_CMD_REQUEST_MESSAGE),
        ("PARAM_REQUEST_READ", None),
        ("MISSION_REQUEST_LIST", None),
        ("MISSION_ACK", None),
    }


def test_a_reboot_too_quick_to_show_in_the_mode_is_seen_in_the_clock(rig):
    rig.ready().under_way()
    rig.hull.reboot()
    rig.hull.set_mode("MANUAL")
    rig.run(12)
    assert rig.faults == ["the autopilot restarted"]


def test_line_noise_is_skipped(rig):
    rig.ready().navigator.wire.write(bytes(range(256)) * 4)
    rig.run(2)
    rig.under_way()


def test_a_sounder_on_the_autopilot_gives_the_depth_unless_a_topic_does(rig):
    rig.hull.depth = 0.4
    assert {event.metres for event in rig.ready().all(Depth)} == {0.4}
    rig.open(depth_topic="sounder").until(lambda: rig.ours)
    rig.run(2)
    assert not rig.all(Depth)


def test_a_long_fence_is_read_over_a_line_that_loses_a_third(rig):
    corners = [(100 * math.cos(turn / 24), 100 * math.sin(turn / 24)) for turn in range(150)]
    rig.hull.parameters["FENCE_ENABLE"], rig.hull.fence = 1, polygon(corners)
    chance = random.Random(1)
    rig.navigator.loses = lambda message: chance.random() < 1 / 3
    rig.open().until(lambda: rig.all(Fence))
    assert FRAME.project(rig.all(Fence)[0].inside[0]).hausdorff_distance(shapely.Polygon(corners)) < 0.05


@pytest.mark.parametrize("system_id", [None, 7])
def test_two_vehicles_on_one_connection_need_a_system_id(rig, system_id):
    other = Autopilot(Rover(position=(900.0, 0.0)), Udp(rig.navigator.wire.peer), system=9)
    other.rover.intervals[33] = 0.2
    rig.open(system_id=system_id).until(lambda: rig.ours)
    for _ in range(15):
        other.step(0.2)
        rig.step()
    other.wire.close()
    assert rig.ours if system_id else "set boat.system_id" in rig.reason
    assert all(abs(FRAME.to_local(fix.latitude, fix.longitude)[0]) < 1 for fix in rig.all(Fix))


def test_a_port_in_use_is_left_to_its_owner(rig):
    owner, rig.link = rig.ready().link, None
    rig.open().until(lambda: "in use" in rig.reason)
    assert any(isinstance(event, Fix) for event in owner.poll(rig.now))
    owner.close()
    assert obeys(rig)


def test_udpout_speaks_first(rig):
    rewire(rig, Udp())
    assert obeys(rig.open(connection=f"udpout:127.0.0.1:{rig.navigator.wire.socket.getsockname()[1]}"))


def test_a_serial_line(rig):
    pytest.importorskip("serial", reason="pyserial is not installed")
    import tty

    ours, theirs = os.openpty()
    tty.setraw(theirs)
    rewire(rig, Stream(ours))
    assert obeys(rig.open(connection=os.ttyname(theirs)))
    os.close(theirs)


def test_tcp_waits_for_its_server_and_reconnects(rig, capsys):
    port = free_port(socket.SOCK_STREAM)
    rig.open(connection=f"tcp:127.0.0.1:{port}").until(lambda: "refused" in rig.reason)
    with socket.create_server(("127.0.0.1", port)) as server:
        server.setblocking(False)

        def accept():
            with contextlib.suppress(BlockingIOError):
                connection, _ = server.accept()
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                rewire(rig, Stream(connection.detach()))
                return True

        rig.until(accept)
        rig.until(lambda: rig.ours)
        rewire(rig, Udp())
        rig.until(lambda: not rig.ours)
        rig.until(accept)
        assert obeys(rig)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("address", [None, "14550", "udpin:14550", "udpin:127.0.0.1:99999", "flight.tlog", "com3"])
def test_a_bad_connection_gives_one_line(address):
    with pytest.raises(InputError, match=r"boat\.connection.*udpin:HOST:PORT"):
        MavlinkLink(BoatSettings(link="mavlink", connection=address))
