"""Short lines for a ground station: state changes, faults and new flags."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aas_ros.mission.status import State, Status

WARNINGS = (State.FAULT, State.HOLDING)
OF_THE_MISSION = (State.WAITING, State.FINISHED)  # shown in place of each boat's own


class Notice(NamedTuple):
    boat: str  # whose ground station shows it
    text: str
    warning: bool


class Notices:
    """Remembers what has been said."""

    def __init__(self) -> None:
        self._said: dict[str, str] = {}
        self._flagged: dict[str, set[int]] = {}

    def news(self, status: Status, flagged: Mapping[str, set[int]]) -> Iterator[Notice]:
        """What has changed since the last call. `flagged` holds the indices of regions, by target."""
        for boat in status.boats if status.state is not State.FINISHING else ():
            source = status if status.state in OF_THE_MISSION else boat
            text = describe(source.state, "" if source.state is State.WAITING else source.reason)
            if self._said.get(boat.name) != text:
                self._said[boat.name] = text
                yield Notice(boat.name, text, source.state in WARNINGS)
        for target, regions in flagged.items():
            if new := len(regions - self._flagged.get(target, regions)):
                text = f"{target}: {new} new flag{'s' * (new > 1)}, {len(regions)} in all"
                yield from (Notice(boat.name, text, False) for boat in status.boats)
            self._flagged[target] = set(regions)


def describe(state: State, reason: str) -> str:
    """A state and its reason, as one line."""
    return f"{state!s}: {reason}" if reason else str(state)
