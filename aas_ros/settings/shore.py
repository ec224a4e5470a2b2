"""The parameters of the shore page."""

from dataclasses import dataclass

from aas_ros.settings.parameter import declare

LOOPBACK, USUAL_PORT = "127.0.0.1", 8642


@dataclass(frozen=True)
class ShoreSettings:
    address: str = declare(str, LOOPBACK, "IP address that the page listens on. `0.0.0.0`: every network")
    port: int | None = declare(
        int,
        None,
        f"Its port. 0: any free one. Unset: {USUAL_PORT}, or 0 in a simulation",
        low=0,
        high=65535,
    )
    host_name: str | None = declare(str, None, "A further name by which browsers reach this computer")
