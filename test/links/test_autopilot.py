"""The fence and the ground station, over MAVLink and MAVROS alike."""

import math

import numpy as np
import pytest
import shapely

from aas_ros.mission.events import Control, Fence
from test.links.autopilot import FRAME, circle, polygon

pytestmark = pytest.mark.parametrize("kind", ["mavlink", "mavros"])
CORNERS = [(-50, -40), (200, -40), (200, 90), (-50, 60)]


def allows(fence, x, y):
    point = FRAME.unproject(shapely.Point(x, y))
    return all(shapely.contains(fence.inside, point)) and not any(shapely.contains(fence.outside, point))


def test_the_fence_comes_before_the_boat_is_handed_over(rig):
    rig.hull.parameters.update(FENCE_ENABLE=1, FENCE_RADIUS=150.0, FENCE_MARGIN=3.0)
    rig.hull.home = (20.0, 0.0)
    island, return_point = [(40, 10), (60, 10), (50, 30)], [(5000, 0, *FRAME.to_degrees(0, 0))]
    rig.hull.fence = return_point + polygon(CORNERS) + circle((100, 0), 20, False) + polygon(island, False)
    (fence,) = rig.ready().all(Fence)
    assert not any(isinstance(event, Control) and event.ours for event in rig.events[: rig.events.index(fence)])
    assert fence.margin == 3
    for x, y in np.random.default_rng(0).integers((-70, -60), (220, 110), (400, 2)) + np.array([0.3, 0.5]):
        by_hand = -50 < x < 200 and -40 < y < 60 + (x + 50) * 0.12 and math.hypot(x - 20, y) < 150
        by_hand = by_hand and math.hypot(x - 100, y) > 20 and not 10 < y < 30 - 2 * abs(x - 50)
        assert allows(fence, x, y) == by_hand


@pytest.mark.parametrize(("enable", "types"), [(0, 6), (1, 1)])
def test_a_fence_that_is_not_in_force_is_none(rig, enable, types):
    rig.hull.parameters.update(FENCE_ENABLE=enable, FENCE_TYPE=types)
    rig.hull.fence = polygon(CORNERS)
    (fence,) = rig.ready().all(Fence)
    assert fence.inside == fence.outside == ()


def test_a_fence_whose_sides_cross_is_read_as_the_autopilot_reads_it(rig):
    rig.hull.parameters.update(FENCE_ENABLE=1, FENCE_TYPE=4)
    rig.hull.fence = polygon([(-50, -50), (50, 50), (50, -50), (-50, 50)])
    (fence,) = rig.ready().all(Fence)
    assert [allows(fence, *place) for place in [(-40, 0), (40, 0), (0, 40)]] == [True, True, False]


def test_a_fence_that_is_set_just_before_the_start_is_read_and_reported_once(rig):
    rig.ready().hull.parameters.update(FENCE_ENABLE=1, FENCE_TYPE=4)
    rig.hull.fence = polygon(CORNERS)
    rig.under_way()
    rig.halt()
    rig.under_way()
    assert [len(fence.inside) for fence in rig.all(Fence)] == [0, 1]


def test_the_circle_follows_the_place_where_the_boat_is_armed(rig):
    rig.hull.parameters.update(FENCE_ENABLE=1, FENCE_TYPE=2)
    rig.ready().hull.armed = False
    rig.run(3)
    rig.hull.armed, rig.hull.home = True, (250.0, 0.0)
    rig.run(3)
    assert [allows(fence, 500, 0) for fence in rig.all(Fence)] == [False, True]


def test_a_fence_that_cannot_be_read_delays_the_boat_and_warns_but_is_still_asked_for(rig):
    parameters, rig.hull.parameters = rig.hull.parameters, {}
    rig.open().until(lambda: "fence" in rig.reason)
    rig.run(55 if rig.kind == "mavros" else 5)  # MAVROS has all the parameters to fetch first
    assert not rig.ours
    rig.run(7)
    assert rig.ours
    assert rig.hull.texts == [(4, "Fence not read: routes may cross it")]
    rig.hull.parameters.update(parameters)
    rig.run(3)
    assert len(rig.all(Fence)) == 1


def test_texts_are_short_ascii_and_in_order(rig):
    rig.ready().link.announce("flagged Südbucht: chlorophyll above 20 µg/L 湖")
    rig.link.announce("fault: " + "a long reason " * 9, warning=True)
    rig.link.announce("x" * 200)
    rig.run(3)
    assert rig.hull.texts[:2] == [
        (6, "flagged Sudbucht: chlorophyll above 20 ug/L"),
        (4, "fault: a long reason a long reason a long..."),
    ]
    assert len(rig.hull.texts[2][1]) < 50


def test_of_the_texts_in_a_silence_only_warnings_are_sent_later(rig):
    rig.ready().hull.silent = True
    rig.run(6)
    rig.link.announce("suspended: no heartbeat")
    rig.link.announce("fault", warning=True)
    rig.hull.silent = False
    rig.run(5)
    assert rig.hull.texts == [(4, "fault")]


def test_a_flood_of_texts_is_paced_and_loses_no_warning(rig):
    rig.ready().link.announce("fault", warning=True)
    for number in range(500):
        rig.link.announce(f"flag {number}")
    rig.run(2)
    assert len(rig.hull.texts) <= 4
    rig.run(15)
    assert (rig.hull.texts[0], rig.hull.texts[-1], len(rig.hull.texts)) == ((4, "fault"), (6, "flag 499"), 20)


def test_readings_go_once_a_second_under_names_that_differ(rig):
    rig.ready()
    for _ in range(20):
        for target, value in [("chlorophyll_a", 12.5), ("chlorophyll_b", 3.0), ("oxygen", 1e300)]:
            rig.link.show_reading(target, value)
        rig.step()
    rig.run(5)
    assert 12 <= len(rig.hull.values) <= 15
    assert dict(rig.hull.values) == pytest.approx(
        {"chlorophyl": 12.5, "chlorophy2": 3, "oxygen": math.nan}, nan_ok=True
    )
