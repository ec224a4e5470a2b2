"""Bring a version 1 mission log up to date as it is read."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from aas_ros.mission.records import Change, Recall, Record, Sample
from aas_ros.mission.sensors.cleaning import BETWEEN_STOPS, JUDGED_AGAIN, NO_POSITION
from aas_ros.mission.status import State
from aas_ros.settings import Settings

ZERO_WAS_DEFAULT = (".response_time", ".accuracy")


def upgrade_settings(flat: dict[str, Any]) -> dict[str, Any]:
    """The header's dotted settings, meaning what they meant then."""
    stated = {name: value for name, value in flat.items() if not (name.endswith(ZERO_WAS_DEFAULT) and value == 0)}
    return stated | {"area.grid": "squares"}


def upgrade_records(records: Iterable[Record], settings: Settings) -> list[Record]:
    """The records as version 2 would have had them. Readings rejected for their shape are left to the estimator."""
    upgraded = list(_upgrade(records, settings))
    streams = defaultdict(list)  # a rejected reading could be written ahead of earlier ones
    for index, record in enumerate(upgraded):
        if isinstance(record, Sample) and record.boat and not record.rejected:
            streams[record.boat, record.target].append(index)
    for indices in streams.values():
        for index, sample in zip(indices, sorted((upgraded[i] for i in indices), key=lambda s: s.time), strict=True):
            upgraded[index] = sample
    return upgraded


def _upgrade(records: Iterable[Record], settings: Settings) -> Iterator[Record]:
    latest: dict[str, Change] = {}
    for record in records:
        if isinstance(record, Change):
            latest[record.boat] = record
            if not record.boat and record.state == State.FINISHED:  # it could not be gone on with
                record.state = State.STOPPED
            elif record.state in (State.RETURNING, State.HOME):
                yield Recall(record.time, record.boat, record.reason)
        elif isinstance(record, Sample) and record.rejected in JUDGED_AGAIN:
            record.rejected = _other_reason(record, latest.get(record.boat), settings)
        yield record


def _other_reason(sample: Sample, state: Change | None, settings: Settings) -> str:
    """Version 1 gave only the first reason that applied."""
    if math.isnan(sample.x):
        return NO_POSITION
    if state and state.state in (State.PAUSED, State.SUSPENDED, State.FAULT, State.HOME):
        return sample.rejected
    at_stop = state and state.state == State.SAMPLING and sample.time >= state.time + (settings.settle_seconds or 0.0)
    return "" if settings.under_way or at_stop else BETWEEN_STOPS
