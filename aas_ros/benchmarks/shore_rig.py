"""A shore server on loopback, a link to it that can be cut, and a browser: for the `shore` benchmark and the tests."""

import os
import select
import shutil
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from aas_ros.core.errors import InputError
from aas_ros.settings.shore import LOOPBACK
from aas_ros.shore.access import new_key
from aas_ros.shore.commands import Answer, Command
from aas_ros.shore.page import render_page
from aas_ros.shore.picture import Picture
from aas_ros.shore.server import Server

QUIET = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)


class Link(socketserver.ThreadingTCPServer):
    """Relays a free port to the server's, and counts both ways. While `up` is clear, data waits, as on a radio."""

    daemon_threads = True

    def __init__(self, port: Callable[[], int]) -> None:
        super().__init__((LOOPBACK, 0), socketserver.BaseRequestHandler)
        self.bytes = self.packets = 0
        self.up, self._port = threading.Event(), port
        self.up.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def finish_request(self, request: Any, _: Any) -> None:
        with suppress(OSError), socket.create_connection((LOOPBACK, self._port())) as server:
            other = {request: server, server: request}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(1448):
                self.up.wait()
                self.bytes, self.packets = self.bytes + len(data), self.packets + 1
                other[source].sendall(data)

    def close(self) -> None:
        self.up.set()
        self.shutdown()
        self.server_close()


class Rig:
    """Serves a picture through a `Link`. Commands are kept in `delivered`, and get the `answer`."""

    def __init__(self, picture: Picture) -> None:
        self.picture, self.key, self.answer = picture, new_key(), Answer(True, "done")
        self.delivered: list[Command] = []
        self._serve()
        self.link = Link(lambda: self.port)

    def restart(self) -> None:
        """Put a new server behind the same link."""
        old = self.server
        self._serve()
        old.close()

    def address(self, path: str = "") -> str:
        """Of a path on the server, through the link and with the key."""
        return f"http://{LOOPBACK}:{self.link.server_address[1]}/{path}?key={self.key}"

    def close(self) -> None:
        self.link.close()
        self.server.close()

    def _serve(self) -> None:
        listener = socket.create_server((LOOPBACK, 0))
        self.port: int = listener.getsockname()[1]
        self.server: Server = Server(listener, self.key, {"localhost"}, render_page(False), self.picture, self._deliver)

    def _deliver(self, command: Command) -> "Future[Answer]":
        self.delivered.append(command)
        answer: Future[Answer] = Future()
        answer.set_result(self.answer)
        return answer


@contextmanager
def open_browser(folder: Path) -> Iterator[Any]:
    """Selenium's driver of a headless Chromium, whose profile and downloads go in `folder`."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not (program and (driver := shutil.which("chromedriver")) and find_spec("selenium")):
        raise InputError("it needs Selenium, and Chromium and chromedriver on the PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    for flag in [*QUIET.split(), f"user-data-dir={folder / 'profile'}"] + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options=options, service=webdriver.ChromeService(driver)) as browser:
        yield browser


def set_screen(browser: Any, width: int, height: int, density: float = 1) -> None:
    """Give the page so many pixels."""
    screen = {"width": width, "height": height, "deviceScaleFactor": density, "mobile": width < 800}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
