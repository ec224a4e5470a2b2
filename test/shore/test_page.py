"""The page in a real browser, against the server alone."""

import pytest

from aas_ros.benchmarks import shore
from aas_ros.benchmarks.common import Options
from test.shore.messages import LAKE, OXYGEN, Message, boat, regions, site, status
from test.shore.user import Operator, poll

AWKWARD = "<img src=x onerror=alert(1)></script>" + "W" * 50


def test_touching_panning_and_zooming(rig, browser):
    user = Operator(browser, rig.address())
    user.see("#targets", "1 flagged")
    user.touch([user.on_screen(LAKE.bounds, 250, 150)])
    user.see("#card", "Region 6: flagged\nMean 4.12 mg/L")
    browser.execute_script("document.querySelector('[data-target=pH]').click()")
    user.see("#card", "Region 6: undecided")
    assert len(user.all("#regions .undecided")) == 6

    (x, y), (east, _) = user.on_screen(LAKE.bounds, 150, 100), user.on_screen(LAKE.bounds, 250, 100)
    user.touch([(x - 30, y), (x + 30, y)], [(x - 60, y), (x + 60, y)])
    user.touch([(x, y)], [(x + 40, y + 20)])
    assert user.on_screen(LAKE.bounds, 250, 100) == pytest.approx((x + 2 * (east - x) + 40, y + 20), abs=2)
    metres = float(user.text("#scale-label").split()[0])
    assert user.all("#scale")[0].rect["width"] == pytest.approx(2 * (east - x) * metres / 100, abs=2)
    assert browser.get_log("browser") == []


def test_names_stay_text_and_fit_a_phone(rig, browser):
    rig.picture.show_site(site(targets=[Message(**vars(OXYGEN) | {"unit": AWKWARD})], zones=[AWKWARD]))
    rig.picture.show_regions(regions([AWKWARD] * 6))
    rig.picture.show_status(status("holding", AWKWARD, [boat(AWKWARD), boat(troubles=[AWKWARD + "!"])]))
    user = Operator(browser, rig.address())
    for selector in ("#reason", "#boats", "#targets", "#zone-list"):
        user.see(selector, AWKWARD)
    browser.execute_script("chooseRegion(0)")
    user.see("#card", AWKWARD)
    assert not user.all("img") and browser.execute_script("return document.documentElement.scrollWidth") == 390


def test_stop_asks_first(rig, browser):
    user = Operator(browser, rig.address())
    for button in ("#stop", "#question-no", "#pause"):
        user.press(button)
    user.see("#answers", "Pause: done")
    for button in ("#stop", "#question-yes"):
        user.press(button)
    user.see("#answers", "Stop: done")
    assert [command.action for command in rig.delivered] == ["pause", "stop"]


def test_a_bad_link_is_plain_and_a_command_that_it_held_up_is_never_delivered(rig, browser):
    rig.picture.show_status(status("paused"))
    user = Operator(browser, rig.address())
    user.see("#live", "Live")
    rig.link.up.clear()
    user.see("#stale", "No link for")
    assert not user.text("#live") and not user.all("#start:enabled")
    user.press("#home")
    user.see("#answers", "Come home: ")
    rig.picture.clock.now += 60
    rig.link.up.set()
    user.see("#answers", "not delivered")
    user.see("#stale", "The search is silent for 60 s")
    assert not rig.delivered

    rig.restart()
    rig.picture.show_status(status("returning"))
    user.see("#title", "Coming home")
    poll(lambda: not user.text("#stale"), "a live picture")
    assert len(user.all("#regions path")) == 6


@pytest.mark.usefixtures("chromium")
def test_the_benchmark_runs_and_the_page_is_light(tmp_path):
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    kilobytes, mean, busiest, *_ = (figure.value for figure in shore.run(Options(tmp_path, quick=True)))
    assert 5 < kilobytes < 300 and 1 < mean <= busiest < 20
