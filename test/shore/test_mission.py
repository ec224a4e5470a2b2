"""A real browser, the shore node and the search node, with a stand-in for a real boat."""

import math
import re
import signal
import socket
import urllib.error
import urllib.request

import pytest
import shapely

from test.ros.harness import LATCHED  # isort: split

from aas_ros.msg import Site

from aas_ros.io.log import read_outcome
from test.ros.scene import POND, Scene, outline_of
from test.shore.user import Operator


def start_shore(ros, scene, *overrides):
    node = ros.start_node("shore_node", "--ros-args", "--params-file", scene.mission, *overrides)
    return node, ros.wait_for(lambda: re.search(r"Shore page: (http\S+)\n", node.output), "the address")[1]


def test_an_operator_runs_a_mission_from_a_phone(ros, browser, downloads):
    scene = Scene(ros, shore__port=0, boat__endurance_minutes=20, boat__position_timeout=30, oxygen__timeout=30)
    sites = ros.watch(Site, "/area_search_node/site", LATCHED)
    search = scene.start_search()
    shore, address = start_shore(ros, scene)
    assert address.startswith("http://127.0.0.1:")

    stranger = Operator(browser, address.partition("?")[0], ros.wait_for)
    assert "key is missing" in stranger.text("body") and not stranger.all("svg, button")
    user = Operator(browser, address, ros.wait_for)
    user.see("#missing", "/sonde/do")
    boat = scene.start_boat()
    home = boat.boat.x, boat.boat.y
    user.see("#title", "Ready to start")
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(address.partition("?")[0] + "command", b'{"action": "start"}')
    assert scene.wait().state == "waiting" and not boat.goals

    user.press("#start")
    user.see("#title", "Searching")
    ros.wait_for(lambda: user.all("#tracks path") and user.all("#symbols .boat"), "the boat and its track")
    planned = [(point.x, point.y) for point in scene.statuses[-1].boats[0].route]
    user.press("#pause")
    user.see("#answers", "Pause: paused")
    user.see("#title", "Paused")

    # The zone lies on the route, where the boat would have gone, but clear of the boat and its home.
    here = shapely.MultiPoint([home, (boat.boat.x, boat.boat.y)])
    squares = [shapely.Point(place).buffer(15, cap_style="square") for place in [*planned, (120, -20), (-50, 70)]]
    zone = next(square for square in squares if square.distance(here) > 25)
    user.press("#draw")
    for corner in zone.exterior.coords[:-1]:
        user.touch([user.on_screen(POND.bounds, *corner)])
    user.press("#draw-save")
    user.see("#answers", "keep-out zone 'zone 1' added")
    user.see("#zone-list", "zone 1")
    ros.wait_for(lambda: sites[-1].keep_out, "the zone")
    assert outline_of(sites[-1].keep_out[0]).hausdorff_distance(zone) < 3
    user.press("#budget")
    user.all("#budget-minutes")[0].clear()
    user.all("#budget-minutes")[0].send_keys("45")
    user.press("#budget-yes")
    user.see("#boats", "44 min")

    driven, paused_at = len(boat.goals), scene.statuses[-1].metres
    user.press("#start")
    ros.wait_for(lambda: scene.statuses[-1].metres > paused_at + 120, "the boat to go on")
    user.press("#home")
    user.see("#title", "Finished")
    assert math.dist((boat.boat.x, boat.boat.y), home) < 15
    assert not shapely.LineString(boat.goals[driven:]).intersects(zone.buffer(-3))
    assert read_outcome(scene.statuses[-1].log_file).keep_out.intersection(zone).area > 0.8 * (zone & POND).area

    user.press("#report")
    report = downloads / "report.html"
    ros.wait_for(lambda: report.exists() and report.read_text().rstrip().endswith("</html>"), "the download")
    assert "oxygen" in report.read_text() and "keep-out zone" in report.read_text()

    # The search does not miss the shore node. The next one has the same key, and the track from the log.
    shore.kill()
    assert scene.wait("finished") and not search.ended
    with socket.create_server(("127.0.0.1", 0)) as taken:
        shore, again = start_shore(ros, scene, "-p", f"shore.port:={taken.getsockname()[1]}")
    assert "Address already in use" in shore.output and again.partition("?")[2] == address.partition("?")[2]
    user = Operator(browser, again, ros.wait_for)
    ros.wait_for(lambda: user.all("#tracks path"), "the logged track")
    user.press("#zone-list button")
    user.press("#question-yes")
    user.see("#answers", "keep-out zone 'zone 1' removed")

    # A call to a search that hangs would be obeyed whenever it recovers.
    search.popen.send_signal(signal.SIGSTOP)
    user.see("#stale", "The search is silent")
    user.press("#home")
    user.see("#answers", "not delivered: the search is not answering")
    search.popen.send_signal(signal.SIGCONT)
    assert shore.stop() == 0 and "Traceback" not in shore.output
