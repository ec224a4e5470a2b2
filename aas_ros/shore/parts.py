"""The picture as named parts of plain data, so that a browser is sent only those that it lacks."""

import threading
from typing import Any


class Parts:
    """Each change gets the next version number. One thread may write while others read."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._parts: dict[str, tuple[int, Any]] = {}
        self._version = 0

    def put(self, name: str, value: Any) -> None:
        """Set a part to a value that JSON can hold, and that is not changed afterwards."""
        with self._lock:
            if value != self._parts.get(name, (0, None))[1]:
                self._version += 1
                self._parts[name] = self._version, value

    def remove(self, prefix: str) -> None:
        """Set every part whose name opens with `prefix` to None."""
        for name in [name for name in self._parts if name.startswith(prefix)]:
            self.put(name, None)

    def since(self, version: int) -> tuple[int, dict[str, Any]]:
        """The present version, and the parts that have changed after `version`. 0 gives them all."""
        with self._lock:
            return self._version, {name: value for name, (changed, value) in self._parts.items() if changed > version}
