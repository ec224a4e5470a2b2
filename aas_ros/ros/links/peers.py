"""Telling from the ROS graph that a navigator has restarted."""

from typing import Any

UNNAMED = "_NODE_NAME_UNKNOWN_"  # an endpoint can be discovered before its node


class Peers:
    """The endpoints at the far end of a topic. A killed node's linger for a while, so counting them is not enough."""

    def __init__(self) -> None:
        self._seen: set[bytes] = set()
        self._named: dict[bytes, tuple[str, str]] = {}
        self.present = False

    def restarted(self, endpoints: list[Any]) -> bool:
        """Take the present endpoints. True if a new one follows a gap, or has an earlier one's node name."""
        by_id = {bytes(endpoint.endpoint_gid): endpoint for endpoint in endpoints}
        newly_named = {
            gid: (endpoint.node_namespace, endpoint.node_name)
            for gid, endpoint in by_id.items()
            if gid not in self._named and endpoint.node_name != UNNAMED
        }
        after_gap = bool(self._seen and not self.present and by_id.keys() - self._seen)
        namesake = any(name in self._named.values() for name in newly_named.values())
        self._seen.update(by_id)
        self._named.update(newly_named)
        self.present = bool(by_id)
        return after_gap or namesake
