"""The time window of `--from` and `--until`."""

import math
import re
from collections.abc import Sequence
from datetime import datetime, time, timedelta, timezone, tzinfo

import numpy as np

from aas_ros.core.errors import InputError
from aas_ros.io.surveys import Survey


def time_window(
    start: str | None, end: str | None, surveys: Sequence[Survey], zone: tzinfo | None
) -> tuple[float, float] | None:
    """In the seconds of the surveys' clocks. `zone` is that of the report's times, None where it is unknown."""
    if not (start or end):
        return None
    clocks = np.concatenate([[], *(survey.clock.seconds for survey in surveys if survey.clock)])
    middle = float(np.nanmedian(clocks)) if len(clocks) else 0.0
    return (
        _seconds("--from", start, time.min, middle, zone) if start else -math.inf,
        _seconds("--until", end, time.max, middle, zone) if end else math.inf,
    )


def _seconds(option: str, text: str, usual: time, middle: float, zone: tzinfo | None) -> float:
    """A date alone gets the `usual` time of day. A time of day alone gets the date that puts it nearest to `middle`."""
    iso = re.sub(r"(^|[ T])(\d:)", r"\g<1>0\2", re.sub("[zZ]$", "+00:00", text.strip()))
    dateless, near = bool(re.match(r"\d\d:", iso)), datetime.fromtimestamp(middle, zone or timezone.utc)
    try:
        moment = datetime.combine(near, time.fromisoformat(iso)) if dateless else datetime.fromisoformat(iso)
    except ValueError:
        raise InputError(f"{option} must be a time such as 14:30 or '2024-06-13 14:30', not {text!r}") from None
    if moment.tzinfo and zone is None:
        raise InputError(f"{option} has a time zone, but that of the readings is unknown: give it with --timezone")
    if ":" not in iso:
        moment = datetime.combine(moment, usual)
    moment = moment.replace(tzinfo=moment.tzinfo or near.tzinfo)
    choices = [(moment + timedelta(days=days)).timestamp() for days in ((-1, 0, 1) if dateless else (0,))]
    return min(choices, key=lambda seconds: abs(seconds - middle))
