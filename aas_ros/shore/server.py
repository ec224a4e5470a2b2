"""The page's server, on a thread of its own. Every request needs `?key=KEY`.

    GET  /          the page
    GET  /updates   a WebSocket. The page asks, and is sent the parts of the picture that it lacks
    POST /command   one command, answered with {success, message}
    GET  /report    the last report that a command had written

Nothing is sent unasked, so a slow link gets fewer updates and never a queue of old ones.
"""

import asyncio
import json
import secrets
import socket
import threading
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from aiohttp import WSCloseCode, WSMsgType, web

from aas_ros.core.errors import InputError
from aas_ros.shore.access import is_known_host
from aas_ros.shore.commands import Answer, Command, Commands, Deliver
from aas_ros.shore.page import Page
from aas_ros.shore.picture import Picture

UPDATE_SECONDS = 0.3  # at least, between two updates of one page; the `shore` benchmark measures the delay and traffic
MAX_VIEWERS, MAX_CONNECTIONS = 8, 64
MAX_COMMAND_BYTES, MAX_QUESTION_BYTES = 65_536, 1024
QUIET_SECONDS = 10.0  # a viewer that has not asked for so long gives its place to a new one
HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}


class Server:
    """Serves `picture` on a listening socket until it is closed. `names` are the host names that it answers to."""

    def __init__(
        self, listener: socket.socket, key: str, names: set[str], page: Page, picture: Picture, deliver: Deliver
    ) -> None:
        self.update_seconds = UPDATE_SECONDS
        self._key, self._names, self._page, self._picture = key, names, page, picture
        self._commands = Commands(deliver, picture.clock)
        self._viewers: dict[web.RequestHandler, float] = {}  # when each last asked
        self._report: Path | None = None
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._open(listener))
        self._thread = threading.Thread(target=self._loop.run_forever, name="shore", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Drop every connection, and free the port."""
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _open(self, listener: socket.socket) -> None:
        application = web.Application(middlewares=[self._guard], client_max_size=MAX_COMMAND_BYTES)
        application.router.add_get("/", self._on_page)
        application.router.add_get("/updates", self._on_updates)
        application.router.add_post("/command", self._on_command)
        application.router.add_get("/report", self._on_report)
        runner = web.AppRunner(application, access_log=None)  # a log would hold the key
        await runner.setup()
        assert runner.server
        self._http = runner.server
        self._listening = await self._loop.create_server(self._accept, sock=listener, backlog=MAX_CONNECTIONS)

    async def _close(self) -> None:
        self._listening.close()
        for connection in self._http.connections:
            _drop(connection)
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _accept(self) -> web.RequestHandler:
        """The oldest connections make room, so that idle ones can never shut the operator out."""
        others = [each for each in self._http.connections if each.transport and each not in self._viewers]
        for connection in others[: 1 - MAX_CONNECTIONS]:
            _drop(connection)
        return self._http()

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if not is_known_host(host, self._names):
            raise web.HTTPForbidden(text="Unknown host name. Use the IP address, or set shore.host_name.")
        if request.headers.get("Origin") not in (None, f"http://{host}", f"https://{host}"):
            raise web.HTTPForbidden(text="Requests from other sites are refused.")
        if not secrets.compare_digest(request.query.get("key", "").encode(errors="replace"), self._key.encode()):
            raise web.HTTPForbidden(text="The key is missing or wrong. Open the whole address that shore_node printed.")
        return await handler(request)

    async def _on_page(self, _: web.Request) -> web.Response:
        return _html(self._page.html.encode(), {"Content-Security-Policy": self._page.policy})

    async def _on_report(self, _: web.Request) -> web.Response:
        if not self._report:
            raise web.HTTPNotFound(text="No report has been asked for.")
        try:
            body = await self._loop.run_in_executor(None, self._report.read_bytes)
        except OSError as error:
            raise web.HTTPNotFound(text=f"The report cannot be read: {error.strerror}.") from None
        return _html(body, {"Content-Disposition": "attachment"})

    async def _on_command(self, request: web.Request) -> web.Response:
        try:
            command = Command.parse(await request.json())
        except (InputError, ValueError, LookupError, RecursionError) as error:
            reason = str(error) if isinstance(error, InputError) else "the command is not JSON"
            return web.json_response(Answer(False, reason)._asdict(), status=400, headers=HEADERS)
        answer = await self._commands.answer(command)
        if command.action == "save_report" and answer.success:
            self._report = Path(answer.message).with_name("report.html")
        return web.json_response(answer._asdict(), headers=HEADERS)

    async def _on_updates(self, request: web.Request) -> web.WebSocketResponse:
        channel, viewer = web.WebSocketResponse(max_msg_size=MAX_QUESTION_BYTES), request.protocol
        await channel.prepare(request)
        if not self._make_room():
            await channel.close(code=WSCloseCode.TRY_AGAIN_LATER)
            return channel
        self._viewers[viewer], due = self._picture.clock(), 0.0
        try:
            async for message in channel:
                if message.type is not WSMsgType.TEXT or viewer not in self._viewers:
                    break
                self._viewers[viewer] = self._picture.clock()
                await asyncio.sleep(due - time.monotonic())
                due = time.monotonic() + self.update_seconds
                await channel.send_str(json.dumps(self._update(*message.json()), separators=(",", ":")))
        except (ValueError, TypeError, RecursionError):
            await channel.close(code=WSCloseCode.UNSUPPORTED_DATA)
        except ConnectionError:
            pass  # the page connects again
        finally:
            self._viewers.pop(viewer, None)
        return channel

    def _make_room(self) -> bool:
        if len(self._viewers) >= MAX_VIEWERS:
            quietest = min(self._viewers, key=self._viewers.__getitem__)
            if self._picture.clock() - self._viewers[quietest] < QUIET_SECONDS:
                return False
            del self._viewers[quietest]
            _drop(quietest)
        return True

    def _update(self, run: str, version: int, target: str, region: int) -> dict[str, Any]:
        """For a page that has this `version` from this `run` of the server, and shows a `region`'s numbers."""
        picture, silence = self._picture, self._picture.silence
        version, parts = picture.parts.since(version if run == self._commands.run else 0)
        return {
            "run": self._commands.run,
            "version": version,
            "time": round(picture.clock(), 2),
            "silence": silence and round(silence, 1),
            "region": picture.describe_region(target, region),
            "parts": parts,
        }


def _html(body: bytes, headers: dict[str, str]) -> web.Response:
    response = web.Response(body=body, content_type="text/html", charset="utf-8", headers=HEADERS | headers)
    response.enable_compression()
    return response


def _drop(connection: web.RequestHandler) -> None:
    if connection.transport:
        connection.transport.abort()
