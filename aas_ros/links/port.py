"""A pymavlink connection that never blocks its caller, and reopens itself."""

import importlib.util
import re
import socket
import threading
from concurrent.futures import Future
from typing import Any

from pymavlink import mavutil

from aas_ros.core.errors import InputError
from aas_ros.links.base import RETRY_SECONDS

# pymavlink takes other addresses for logs to replay, or programs to run.
NETWORK = re.compile(r"(udpin|udpout|udp|tcp):[\w.-]+:(\d{1,5})")
SERIAL = re.compile(r"/dev/[^\s,]+")
READS_PER_POLL = 1000


class Port:
    """`address` is `boat.connection`. `trouble` says why it cannot be used just now, if it cannot."""

    def __init__(self, address: str | None, baud: int) -> None:
        self.address, self._baud = _checked(address), baud
        self.trouble = ""
        self._connection: Any = None
        self._opening: Future | None = None
        self._next_try = 0.0

    def read(self, elapsed: float) -> bytes:
        """All that has arrived. `elapsed` is the clock for spacing attempts to open."""
        received = bytearray()
        try:
            self._connect(elapsed)
            for _ in range(READS_PER_POLL if self._connection else 0):
                if not (data := self._connection.recv(4096)):
                    break
                received += data
        except OSError as error:
            self.close()
            self.trouble = f"cannot use {self.address}: {error.strerror or error}"
            self._next_try = elapsed + RETRY_SECONDS
        return bytes(received)

    def write(self, data: bytes) -> None:
        """Like any MAVLink message, it may be lost."""
        if self._connection:
            self._connection.write(data)

    def close(self) -> None:
        """Release the connection, or the one that is still being opened."""
        if self._connection:
            self._connection.close()
        if self._opening:
            self._opening.add_done_callback(lambda opened: opened.exception() or opened.result().close())
        self._connection = self._opening = None

    def _connect(self, elapsed: float) -> None:
        if self._opening and self._opening.done():
            self._connection, self._opening, self.trouble = self._opening.result(), None, ""
        elif not (self._connection or self._opening) and elapsed >= self._next_try:
            self._opening = Future()  # on a thread, since TCP waits minutes for a host that is off
            threading.Thread(target=self._open, args=(self._opening,), daemon=True).start()

    def _open(self, opening: Future) -> None:
        try:
            _refuse_to_share(self.address)
            connection = mavutil.mavlink_connection(self.address, baud=self._baud, retries=0)
        except Exception as error:
            opening.set_exception(error if isinstance(error, OSError) else OSError(error))
        else:
            connection.handle_eof = connection.handle_disconnect = _hang_up  # pymavlink would only print
            opening.set_result(connection)


def _refuse_to_share(address: str) -> None:
    """pymavlink would bind a port that is in use, and take the packets of a running mission or a ground station."""
    if address.startswith(("udpin:", "udp:")):
        _, host, port = address.split(":")
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind((host, int(port)))


def _hang_up() -> None:
    raise ConnectionResetError("closed by the other end")


def _checked(address: str | None) -> str:
    forms = "udpin:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or a serial device such as /dev/ttyACM0"
    if not address:
        raise InputError(f"link mavlink needs boat.connection: {forms}")
    if SERIAL.fullmatch(address) and ":" not in address:
        if importlib.util.find_spec("serial") is None:
            raise InputError(f"boat.connection {address} needs pyserial: pip install pyserial")
    elif not ((network := NETWORK.fullmatch(address)) and 0 < int(network[2]) < 65536):
        raise InputError(f"boat.connection must be {forms}, not {address!r}")
    return address
