"""What the mission may expect of every link."""

import pytest

from aas_ros.mission.events import Control, Fix
from aas_ros.settings.boat import LINKS
from test.links.rig import STEP

pytestmark = pytest.mark.parametrize("kind", LINKS)


def test_the_first_poll_says_who_is_in_control_and_later_ones_only_changes(rig):
    rig.open().step()
    assert len(rig.all(Control)) == 1
    rig.until(lambda: rig.ours)
    rig.run(10)
    states = [(event.ours, event.reason) for event in rig.all(Control)]
    assert len(set(states)) == len(states)
    assert all(bool(reason) != ours for ours, reason in states)
    assert {event.boat for event in rig.events} == {"boat"}
    assert bool(rig.all(Fix)) == rig.link.gives_position


def test_an_idle_link_sends_no_goal(rig):
    assert rig.ready().stays(within=0.01)
    assert rig.hull.goals == []


def test_a_goal_is_sent_once_and_the_boat_gets_there(rig):
    goal_id = rig.ready().go(12, -5)
    rig.run(20)
    assert rig.hull.position == pytest.approx((12, -5), abs=1.1)
    assert rig.hull.goals == [pytest.approx((12, -5), abs=0.05)]
    assert rig.results == ([] if rig.kind == "goal_pose" else [(goal_id, "reached")])


def test_a_superseded_goal_has_no_result(rig):
    rig.ready().under_way()
    second = rig.go(-8, 15)
    rig.run(10)
    assert rig.hull.position == pytest.approx((-8, 15), abs=1.1)
    assert set(rig.results) <= {(second, "reached")}
    assert rig.ours
    assert not rig.faults


def test_a_halt_stops_the_boat_and_the_next_goal_moves_it_again(rig):
    rig.ready().under_way()
    rig.halt()
    assert rig.stays()
    assert not rig.results
    rig.under_way(500, 0)
    assert not rig.faults


def test_a_halt_right_after_a_goal_holds(rig):
    rig.ready().go(0, 500)
    rig.halt()
    assert rig.stays()


def test_a_goal_right_after_a_halt_is_obeyed(rig):
    rig.ready().under_way()
    rig.halt()
    rig.under_way(500, 0)
    assert not rig.results
    assert not rig.faults


def test_a_goal_given_before_the_navigator_answers_is_not_kept(rig):
    rig.open().go(0, 500)
    rig.until(lambda: rig.ours)
    assert rig.stays(within=0.01)
    assert rig.hull.goals == []


def test_a_navigator_that_goes_away_is_reported(rig):
    rig.ready().lose_navigator()
    assert rig.reason.startswith("no ")
    assert not rig.link.halt_unconfirmed


def test_a_halt_is_unconfirmed_only_until_the_navigator_has_it(rig):
    rig.ready().under_way()
    assert rig.link.halt_unconfirmed
    rig.halt()
    rig.run(1)
    assert not rig.link.halt_unconfirmed


def test_a_halt_while_the_navigator_is_away_stays_unconfirmed_and_says_why(rig):
    rig.ready().under_way()
    rig.lose_navigator()
    rig.halt()
    rig.run(20)
    assert rig.link.halt_unconfirmed == rig.reason != ""


@pytest.mark.parametrize("jump", [0.0, -500.0, 3600.0], ids=["paused", "rewound", "leaps"])
def test_a_clock_that_pauses_or_jumps_gives_no_false_time_out(rig, jump):
    rig.ready().under_way()
    changes = len(rig.all(Control))
    for seconds in [jump] + [STEP if jump else 0.0] * 40:
        rig.step(seconds)
    assert len(rig.all(Control)) == changes
    assert (len(rig.hull.goals), rig.results, rig.faults) == (1, [], [])
