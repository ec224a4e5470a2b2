"""The shore page: an ordinary client of the search's topics and services, with a web server."""

from collections import defaultdict, deque
from concurrent.futures import Future
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from geometry_msgs.msg import Point32, Polygon
from std_srvs.srv import Trigger

from aas_ros.core.errors import InputError
from aas_ros.io.log import read_records
from aas_ros.mission.records import Launch, Place
from aas_ros.msg import RegionArray, SearchStatus, Site
from aas_ros.ros.launching.arguments import Arguments
from aas_ros.ros.launching.running import LATCHED, BaseNode
from aas_ros.ros.worker import Worker
from aas_ros.shore import access
from aas_ros.shore.commands import TOO_LATE, TRIGGERS, Answer, Command
from aas_ros.shore.page import render_page
from aas_ros.shore.picture import Picture, Ring
from aas_ros.shore.server import Server
from aas_ros.srv import Revise

SEARCH = "area_search_node"
SILENT_SECONDS = 3.0  # a call to a search that has been silent for longer might wait in a queue, and be obeyed late


class ShoreNode(BaseNode):
    def __init__(self, arguments: Arguments) -> None:
        super().__init__("shore_node")
        settings, simulated = arguments.settings, arguments.simulated
        self._picture, self._reader = Picture(), Worker(self, "track")
        self._log_file = ""
        self._zone_names = (f"zone {number}" for number in count(1))
        self._waiting: deque[tuple[Command, Future[Answer]]] = deque()
        self._wake = self.create_guard_condition(self._call_services)
        self._triggers = {action: self.create_client(Trigger, f"{SEARCH}/{action}") for action in TRIGGERS}
        self._revise = self.create_client(Revise, f"{SEARCH}/revise")
        self.create_subscription(Site, f"{SEARCH}/site", self._picture.show_site, LATCHED)
        self.create_subscription(RegionArray, f"{SEARCH}/regions", self._picture.show_regions, LATCHED)
        self.create_subscription(SearchStatus, f"{SEARCH}/status", self._on_status, LATCHED)

        listener, note = access.listen(settings.shore, simulated)
        key = _key(None if simulated else settings.log_dir)
        address, port = listener.getsockname()[:2]
        names, page = access.host_names(settings.shore), render_page(simulated)
        self._server = Server(listener, key, names, page, self._picture, self._deliver)
        if note:
            _say(f"{note}, so it has another address")
        _say(access.page_address(settings.shore, address, port, key))

    def close(self) -> None:
        self._server.close()
        self._reader.close()

    def _on_status(self, status: SearchStatus) -> None:
        if status.log_file != self._log_file and self._picture.has_map:
            self._log_file = status.log_file
            self._picture.forget_tracks()
            self._reader.submit(partial(_logged_tracks, Path(status.log_file)), self._picture.add_tracks)
        self._picture.show_status(status)

    def _deliver(self, command: Command) -> "Future[Answer]":
        """Runs on the server's thread."""
        answer: Future[Answer] = Future()
        self._waiting.append((command, answer))
        self._wake.trigger()
        return answer

    def _call_services(self) -> None:
        while self._waiting:
            command, answer = self._waiting.popleft()
            client, silence = self._triggers.get(command.action, self._revise), self._picture.silence
            if command.is_late(self._picture.clock()):
                answer.set_result(TOO_LATE)
            elif silence is None or silence > SILENT_SECONDS or not client.service_is_ready():
                answer.set_result(Answer(False, "not delivered: the search is not answering"))
            else:
                client.call_async(self._request(command)).add_done_callback(partial(_pass_on, answer))

    def _request(self, command: Command) -> Any:
        if command.action == "add_zone":
            name = next(name for name in self._zone_names if name not in self._picture.zones)
            return Revise.Request(zone=name, outline=Polygon(points=[Point32(x=x, y=y) for x, y in command.corners]))
        if command.action == "remove_zone":
            return Revise.Request(zone=command.name)
        if command.action == "budget":
            return Revise.Request(boat=command.name, endurance_minutes=command.minutes)
        return Trigger.Request()


def _pass_on(answer: "Future[Answer]", call: Any) -> None:
    answer.set_result(Answer(call.result().success, call.result().message))


def _key(folder: Path | None) -> str:
    try:
        return access.lasting_key(folder) if folder else access.new_key()
    except OSError as error:
        _say(f"cannot keep its key in {folder} ({error.strerror}), so the address will change at a restart")
        return access.new_key()


def _say(text: str) -> None:
    """Not through the logger: bags record /rosout, and the address holds the key."""
    print(f"Shore page: {text}", flush=True)


def _logged_tracks(log: Path) -> list[Ring]:
    """The track of each boat on each trip so far, in metres; none if the log is on another computer."""
    tracks: dict[tuple[str, int], Ring] = defaultdict(list)
    trips: dict[str, int] = defaultdict(int)
    try:
        for record in read_records(log)[1]:
            if isinstance(record, Launch):
                trips[record.boat] += 1
            elif isinstance(record, Place):
                tracks[record.boat, trips[record.boat]].append((record.x, record.y))
    except (InputError, OSError):
        return []
    return list(tracks.values())


NODE = ShoreNode
