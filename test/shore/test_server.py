"""The server's guards and its promises about commands, without a browser. Every socket here is the test's own."""

import asyncio
import http.client
import json
import socket
import stat
from contextlib import ExitStack, closing

import aiohttp
import pytest

from aas_ros.core.errors import InputError
from aas_ros.settings.shore import LOOPBACK, ShoreSettings
from aas_ros.shore import access, commands, server
from aas_ros.shore.commands import Answer
from test.shore.messages import status

ROUTES = [("GET", "/"), ("GET", "/updates"), ("POST", "/command"), ("GET", "/report"), ("GET", "/other")]


def request(rig, method="GET", path="/", body=None, key=None, **headers):
    with closing(http.client.HTTPConnection(LOOPBACK, rig.port, timeout=60)) as connection:
        connection.request(method, f"{path}?key={rig.key if key is None else key}", body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def with_viewers(rig, use):
    """Run `use(view)`, where `await view()` opens another WebSocket."""

    async def run():
        async with aiohttp.ClientSession() as session:
            return await use(lambda: session.ws_connect(rig.address("updates")))

    rig.server.update_seconds = 0
    return asyncio.run(run())


async def ask(channel, run="", version=0):
    await channel.send_json([run, version, "oxygen", -1])
    return await channel.receive_json()


@pytest.fixture
def pause(rig):
    async def first_update(view):
        return await ask(await view())

    update = with_viewers(rig, first_update)
    return {"page": "a", "number": 1, "run": update["run"], "stamp": update["time"], "action": "pause"}


def post(rig, command):
    return json.loads(request(rig, "POST", "/command", json.dumps(command))[1])


@pytest.mark.parametrize(
    "wrong",
    [
        {"key": ""},
        {"key": "0" * 32},
        {"key": "%C3%A9%FF"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "127.0.0.1.other.example"},
    ],
)
def test_nothing_is_shown_or_done_for_a_stranger(rig, pause, wrong):
    assert [request(rig, *route, json.dumps(pause), **wrong)[0] for route in ROUTES] == [403] * len(ROUTES)
    assert not rig.delivered


@pytest.mark.parametrize("host", ["LocalHost:8642", "192.0.2.7", "[::1]:8642"])
def test_a_known_name_or_any_ip_address_is_served(rig, host):
    assert request(rig, Host=host, Origin=f"http://{host}")[0] == 200


def test_a_repeated_command_is_delivered_once_and_keeps_its_answer(rig, pause):
    assert post(rig, pause) == {"success": True, "message": "done"}
    rig.answer = Answer(False, "refused")
    rig.picture.clock.now += 600
    assert post(rig, pause)["success"] and len(rig.delivered) == 1


@pytest.mark.parametrize("change", [{"stamp": 95.9}, {"stamp": 1000}, {"run": "another"}])
def test_a_late_command_or_one_for_an_earlier_server_is_not_delivered(rig, pause, change):
    assert not post(rig, pause | change)["success"] and not rig.delivered


def test_a_start_that_a_pause_overtook_is_not_delivered(rig, pause):
    assert post(rig, pause | {"number": 2})["success"]
    assert "later command" in post(rig, pause | {"action": "start"})["message"]
    assert post(rig, pause | {"page": "b", "action": "home"})["success"]
    assert [command.action for command in rig.delivered] == ["pause", "home"]


def test_a_command_is_forgotten_only_once_a_repeat_would_be_late(rig, pause, monkeypatch):
    monkeypatch.setattr(commands, "MAX_REMEMBERED", 2)
    assert [post(rig, pause | {"page": page})["success"] for page in "abc"] == [True, True, False]
    rig.picture.clock.now += 5
    assert post(rig, pause | {"page": "c", "stamp": 105})["success"]
    assert not post(rig, pause)["success"] and len(rig.delivered) == 3


def test_a_bad_command_is_refused(rig, pause):
    changes = [{"action": "reload"}, {"stamp": float("nan")}, {"minutes": "9"}, {"name": "\ud800"}, {"page": []}]
    changes += [{"action": "add_zone"}, {"corners": [[1e300, 0]]}, {"corners": [1]}, {"extra": 1}]
    bodies = [*(json.dumps(pause | change) for change in changes), "", "[]", "[" * 60_000, b"\xff"]
    assert [request(rig, "POST", "/command", body)[0] for body in bodies] == [400] * len(bodies)
    assert request(rig, "POST", "/command", json.dumps(pause) + " " * server.MAX_COMMAND_BYTES)[0] == 413
    assert not rig.delivered


def test_the_report_is_the_one_that_the_search_wrote(rig, pause, tmp_path):
    assert request(rig, path="/report")[0] == 404
    report = tmp_path / "report.html"
    rig.answer = Answer(True, str(report))
    post(rig, pause | {"action": "save_report"})
    assert request(rig, path="/report") == (404, "The report cannot be read: No such file or directory.")
    report.write_text("<p>so far")
    assert request(rig, path="/report") == (200, "<p>so far")


def test_a_page_that_comes_back_gets_only_what_it_missed(rig):
    async def use(view):
        first = await ask(await view())
        rig.picture.show_status(status("paused"))
        rig.picture.clock.now += 7
        again = await ask(await view(), first["run"], first["version"])
        assert set(again["parts"]) == {"status", "boat/boat"} and again["silence"] == 7
        assert set((await ask(await view(), "another", first["version"]))["parts"]) == set(first["parts"])

    with_viewers(rig, use)


@pytest.mark.parametrize("question", ["{", "[1]", '["", 0, [], 0]', "x" * 2000])
def test_a_bad_question_closes_only_its_own_socket(rig, question):
    async def use(view):
        good, bad = await view(), await view()
        await bad.send_str(question)
        assert (await bad.receive()).type is aiohttp.WSMsgType.CLOSE and (await ask(good))["parts"]

    with_viewers(rig, use)


def test_viewers_are_limited_and_a_lost_one_gives_up_its_place(rig):
    async def use(view):
        viewers = [await view() for _ in range(server.MAX_VIEWERS)]
        assert (await (await view()).receive()).data == aiohttp.WSCloseCode.TRY_AGAIN_LATER
        rig.picture.clock.now += server.QUIET_SECONDS
        for viewer in viewers[1:]:
            await ask(viewer)
        assert (await ask(await view()))["parts"]
        assert (await viewers[0].receive()).type is not aiohttp.WSMsgType.TEXT

    with_viewers(rig, use)


def test_idle_connections_are_limited_and_do_not_shut_the_operator_out(rig):
    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection((LOOPBACK, rig.port), 60)) for _ in range(70)]
        assert request(rig)[0] == request(rig)[0] == 200
        assert idle[0].recv(1) == b""


def test_the_key_lasts_is_private_and_is_replaced_if_damaged(tmp_path):
    key, file = access.lasting_key(tmp_path / "log"), tmp_path / "log" / access.KEY_FILE
    assert access.lasting_key(tmp_path / "log") == key != access.lasting_key(tmp_path)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.write_text("")
    assert len(access.lasting_key(tmp_path / "log")) == 32


def test_it_listens_on_loopback_and_leaves_a_port_in_use():
    first, note = access.listen(ShoreSettings(), simulated=True)
    address, port = first.getsockname()
    assert (address, note) == (LOOPBACK, "")
    second, note = access.listen(ShoreSettings(port=port), simulated=False)
    with first, second:
        assert second.getsockname()[1] != port and f"port {port} (Address already in use)" in note
    with pytest.raises(InputError, match="must be an IP address"):
        access.listen(ShoreSettings(address="boat"), simulated=True)


@pytest.mark.parametrize(
    ("address", "name", "host"),
    [
        ("0.0.0.0", "Boat.lan", "Boat.lan"),
        ("0.0.0.0", None, socket.gethostname().partition(".")[0] + ".local"),
        ("192.0.2.7", None, "192.0.2.7"),
        ("::1", "Boat.lan", "[::1]"),
    ],
)
def test_the_printed_address_is_one_that_is_served(address, name, host):
    settings = ShoreSettings(address, host_name=name)
    assert access.page_address(settings, address, 80, "k") == f"http://{host}:80/?key=k"
    assert access.is_known_host(f"{host}:80", access.host_names(settings))
