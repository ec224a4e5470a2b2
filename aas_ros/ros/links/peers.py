"""Telling from the ROS graph that a navigator has restarted."""

from collections.abc import Iterable
from typing import Any

UNNAMED = "_NODE_NAME_UNKNOWN_"  # an endpoint can be discovered before its node


class Peers:
    """The endpoints at the far end of a topic. A killed node's linger for a while, so counting them is not enough."""

    def __init__(self) -> None:
        self._names: dict[bytes, tuple[str, str]] = {}
        self.present = False

    def restarted(self, endpoints: Iterable[Any]) -> bool:
        """Take the present endpoints. True if a new one has an earlier one's node name, or follows a gap."""
        names = {
            bytes(endpoint.endpoint_gid): (endpoint.node_namespace, endpoint.node_name)
            for endpoint in endpoints
            if endpoint.node_name != UNNAMED
        }
        newcomers = {name for gid, name in names.items() if gid not in self._names}
        after_gap = bool(newcomers and self._names and not self.present)
        restarted = after_gap or not newcomers.isdisjoint(self._names.values())
        self._names.update(names)
        self.present = bool(names)
        return restarted
