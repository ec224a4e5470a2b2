"""Topics of every kind into events, over real DDS."""

import math
from importlib.util import find_spec

import pytest

from test.ros.harness import BEST_EFFORT, LATCHED  # isort: split

from nav_msgs.msg import Odometry
from sensor_msgs.msg import BatteryState, Joy, NavSatFix, Range, Temperature
from std_msgs.msg import Bool, Float32, String

from aas_ros.mission.events import Battery, Depth, Immersion, Pose, Reading
from aas_ros.ros.inputs.boat_inputs import Inputs
from aas_ros.ros.inputs.subscriptions import to_stamp
from aas_ros.ros.launching.running import BaseNode
from aas_ros.settings import parse


class Listener:
    def __init__(self, ros, **values):
        self.ros, self.events = ros, []
        self.node = BaseNode("listener", context=ros.context, enable_rosout=False)
        ros.executor.add_node(self.node)
        defaults = {"targets": ["oxygen"], "oxygen.below": 5, "oxygen.topic": "sonde", "area.datum": [45, 9]}
        settings = parse(defaults | {name.replace("__", "."): value for name, value in values.items()})
        self.sources = {source.topic: source for source in Inputs(self.node, settings, self.events.append).sources}
        self._publishers = {}

    def send(self, topic, message, qos=10):
        """Repeat a message until it has been heard, and return its source."""
        key = (topic, qos == 10)
        if key not in self._publishers:
            self._publishers[key] = self.ros.node.create_publisher(type(message), topic, qos)
        publisher, source = self._publishers[key], self.sources[topic]
        before = source.messages
        self.ros.wait_for(publisher.get_subscription_count, "a match")
        self.ros.wait_for(lambda: source.messages > before or publisher.publish(message), f"a message on {topic}")
        while source.messages > before:  # let the repeats drain
            before = source.messages
            for _ in range(3):
                self.ros.executor.spin_once(timeout_sec=0.01)
        return source


def odometry(frame, x=3.0, y=4.0):
    message = Odometry()
    message.header.frame_id = frame
    message.pose.pose.position.x, message.pose.pose.position.y = x, y
    return message


def test_a_best_effort_driver_joins_a_reliable_one(ros):
    listener = Listener(ros)
    listener.send("/sonde", Float32(data=1.0))
    listener.send("/sonde", Float32(data=2.0), BEST_EFFORT)
    listener.send("/sonde", Float32(data=3.0))
    assert {event.value for event in listener.events} == {1, 2, 3}


def test_a_channel_is_picked_by_its_code_in_any_order(ros):
    listener = Listener(ros, oxygen__field="axes", oxygen__code=212, oxygen__code_field="buttons")
    listener.send("/sonde", Joy(buttons=[223, 212], axes=[40.0, 7.0]))
    listener.send("/sonde", Joy(buttons=[212, 1, 223], axes=[8.0, 15.0, 40.0]))
    source = listener.send("/sonde", Joy(buttons=[223], axes=[40.0]))
    assert {event.value for event in listener.events} == {7, 8}
    assert source.trouble() == "no code 212 in buttons, which has 223"


def test_a_stamp_is_used_unless_it_is_zero_or_from_another_clock(ros):
    listener = Listener(ros, oxygen__field="temperature")

    def send(stamp):
        message, before = Temperature(temperature=6.0), listener.node.now()
        message.header.stamp = to_stamp(stamp)
        note = listener.send("/sonde", message).clock_note
        return note, before <= listener.events[-1].time <= listener.node.now()

    assert send(0) == ("zero stamp: using receipt time", True)
    stamp = listener.node.now() - 1
    assert send(stamp) == ("", False)
    assert listener.events[-1] == Reading(pytest.approx(stamp, abs=1e-3), "boat", "oxygen", 6.0)
    for offset in (-3600, 18):
        note, at_receipt = send(listener.node.now() + offset)
        assert "another clock" in note and at_receipt


def test_a_gps_driver_that_repeats_an_old_fix_gives_no_new_position(ros):
    listener, fix = Listener(ros), NavSatFix(latitude=45.0, longitude=9.0)
    fix.header.stamp = to_stamp(listener.node.now() - 60)
    listener.send("/odom", fix)
    assert listener.send("/odom", fix).trouble() == "its stamp has stopped"
    assert len(listener.events) == 1


def test_odometry_in_another_frame_is_refused_naming_both(ros):
    listener = Listener(ros)
    assert "frame 'odom', not 'map'" in listener.send("/odom", odometry("odom")).trouble()
    assert not listener.events
    assert not listener.send("/odom", odometry("map")).trouble()
    assert (listener.events[-1].x, listener.events[-1].y) == (3, 4)


@pytest.mark.skipif(not find_spec("tf2_ros"), reason="tf2_ros is not installed")
def test_odometry_in_another_frame_is_transformed_where_tf_has_it(ros):
    from geometry_msgs.msg import TransformStamped
    from tf2_ros import StaticTransformBroadcaster

    listener, tf = Listener(ros), TransformStamped(child_frame_id="odom")
    tf.header.frame_id, tf.transform.translation.x = "map", 100.0
    tf.transform.rotation.z = tf.transform.rotation.w = math.sqrt(0.5)  # a quarter turn
    StaticTransformBroadcaster(ros.node).sendTransform(tf)
    ros.wait_for(lambda: not listener.send("/odom", odometry("odom")).trouble(), "the transform")
    assert isinstance(listener.events[-1], Pose)
    assert (listener.events[-1].x, listener.events[-1].y) == pytest.approx((96, 3))


def test_odometry_needs_a_datum(ros):
    listener = Listener(ros, area__datum=None)
    assert "area.datum" in listener.send("/odom", odometry("map")).trouble()
    assert not listener.events


def test_wrong_types_and_fields_are_named(ros):
    listener = Listener(ros, oxygen__field="oxygen")
    assert listener.send("/odom", String()).trouble() == "its type is String, not NavSatFix or Odometry"
    assert listener.send("/sonde", Float32()).trouble() == "the message has no field oxygen"


def test_battery_and_immersion(ros):
    listener = Listener(ros, boat__battery_topic="battery", boat__immersion_topic="wet")
    for sent, charge in ((0.5, 0.5), (80.0, 0.8), (-0.01, math.nan)):
        listener.send("/battery", BatteryState(percentage=sent))
        assert isinstance(listener.events[-1], Battery)
        assert listener.events[-1].charge == pytest.approx(charge, nan_ok=True)
    for wet in (True, False):
        listener.send("/wet", Bool(data=wet))
        assert listener.events[-1] == Immersion(listener.events[-1].time, "boat", wet)


def test_a_wet_switch_and_a_battery_are_latched_before_the_node_starts(ros):
    latched = {"wet": Bool(data=True), "battery": BatteryState(percentage=0.5), "sonde": Float32(data=1.0)}
    for topic, message in latched.items():
        ros.node.create_publisher(type(message), topic, LATCHED).publish(message)
    listener = Listener(ros, boat__immersion_topic="wet", boat__battery_topic="battery")
    ros.wait_for(lambda: min(listener.sources[name].messages for name in ("/wet", "/battery")) > 2, "both to stand")
    assert {type(event) for event in listener.events} == {Immersion, Battery}  # an old reading is not of this place
    assert all(event.wet for event in listener.events if isinstance(event, Immersion))


@pytest.mark.parametrize(("message", "metres"), [(Range(range=1.5), 1.5), (Float32(data=2.0), 2.0)])
def test_depth(ros, message, metres):
    listener = Listener(ros, boat__depth_topic="depth")
    listener.send("/depth", message)
    assert {(type(event), event.metres) for event in listener.events} == {(Depth, metres)}
