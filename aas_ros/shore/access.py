"""Who may reach the page: its key, its socket, and the host names that it answers to."""

import ipaddress
import os
import re
import secrets
import socket
from pathlib import Path

from aas_ros.core.errors import InputError
from aas_ros.settings.shore import LOOPBACK, USUAL_PORT, ShoreSettings

KEY_FILE = "shore.key"
KEY = re.compile(rb"[0-9a-f]{32}")


def new_key() -> str:
    """128 random bits."""
    return secrets.token_hex(16)


def lasting_key(folder: Path) -> str:
    """The key that is kept in `folder`, made if there is no whole one. Only its owner may read the file."""
    path = folder / KEY_FILE
    if path.exists() and KEY.fullmatch(kept := path.read_bytes().strip()):
        return kept.decode()
    folder.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    key = new_key()
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        print(key, file=file, flush=True)
        os.fsync(file.fileno())
    return key


def listen(settings: ShoreSettings, simulated: bool) -> tuple[socket.socket, str]:
    """A listening socket, and a note if it is not the one asked for: a free port, or else loopback, stands in."""
    try:
        ipaddress.ip_address(settings.address)
    except ValueError:
        raise InputError(f"shore.address must be an IP address such as 0.0.0.0, not {settings.address!r}") from None
    port = (0 if simulated else USUAL_PORT) if settings.port is None else settings.port
    note = ""
    for address, number in ((settings.address, port), (settings.address, 0)):
        try:
            family = socket.AF_INET6 if ":" in address else socket.AF_INET
            return socket.create_server((address, number), family=family), note
        except OSError as error:
            note = note or f"cannot listen on {address}, port {number} ({os.strerror(error.errno or 0)})"
    return socket.create_server((LOOPBACK, 0)), note


def host_names(settings: ShoreSettings) -> set[str]:
    """The names of this computer, in lower case."""
    own = socket.gethostname()
    return {name.lower() for name in ("localhost", own, _local_name(), settings.host_name) if name}


def is_known_host(header: str, names: set[str]) -> bool:
    """Whether a Host header holds one of `names` or an IP address. Another site can point only a name at us."""
    host = re.sub(r":\d+$", "", header).lower()
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host in names
    return True


def page_address(settings: ShoreSettings, address: str, port: int, key: str) -> str:
    """What to open in a browser, given the `address` and `port` that the server listens on."""
    bound = ipaddress.ip_address(address)
    host = _local_name() if bound.is_unspecified else f"[{address}]" if bound.version == 6 else address
    return f"http://{host if bound.is_loopback else settings.host_name or host}:{port}/?key={key}"


def _local_name() -> str:
    return f"{socket.gethostname().partition('.')[0]}.local"
