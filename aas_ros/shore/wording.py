"""The search's messages in plain words. Each function takes objects with the fields of the messages in msg/."""

import math
from typing import Any

from aas_ros.core.inference.rules import Limits
from aas_ros.mission.status import NextStart, State
from aas_ros.report import words
from aas_ros.report.findings import region_name

# By state: its title, its tone (a style of the page), and what happens next.
STATES: dict[str, tuple[str, str, str]] = {
    State.WAITING: ("Ready to start", "idle", ""),
    State.SEARCHING: ("Searching", "moving", ""),
    State.SAMPLING: ("Sampling at a stop", "moving", ""),
    State.RETURNING: ("Coming home", "moving", ""),
    State.HOLDING: ("Holding", "warning", "It goes on by itself when this clears."),
    State.SUSPENDED: ("Not steering", "warning", "It goes on when the boat is handed back."),
    State.FAULT: ("Halted by a fault", "danger", "Mend the cause, then press Resume."),
    State.PAUSED: ("Paused", "idle", ""),
    State.HOME: ("Home", "done", ""),
    State.FINISHING: ("Working out the verdicts", "done", ""),
    State.FINISHED: ("Finished", "done", ""),
}
START_LABELS: dict[str, str] = {NextStart.NEW_TRIP: "New trip", NextStart.RESUME: "Resume"}
UNKNOWN = "–"
OLD_READING_SECONDS = 5.0


def describe_status(status: Any) -> dict[str, Any]:
    """The head of the page, from a SearchStatus."""
    title, tone, outlook = STATES[status.state]
    named = len(status.boats) > 1
    troubles = [(boat.name, trouble) for boat in status.boats for trouble in boat.troubles]
    missing = troubles if status.state == State.WAITING else []
    if missing:
        title, tone = "Not ready yet", "warning"
    reasons = [part for part in status.reason.split("; ") if not any(part in f"{n}: {t}" for n, t in missing)]
    start = START_LABELS.get(status.next_start, "New survey" if status.trip else "Start")
    return {
        "state": status.state,
        "title": title,
        "tone": tone,
        "reason": " ".join(filter(None, [sentence("; ".join(reasons)), outlook])),
        "missing": [f"{name}: {trouble}" if named else sentence(trouble) for name, trouble in missing],
        "start": start,
        "trip": status.trip,
        "minutes": round(status.minutes),
    }


def describe_boat(boat: Any, reason: str) -> dict[str, Any]:
    """A BoatStatus's figures, and those of its troubles that the mission's `reason` does not give."""
    return {
        "state": STATES[boat.state][0] if boat.state != State.WAITING else "Waiting",
        "troubles": [sentence(trouble) for trouble in boat.troubles if trouble not in reason],
        "battery": f"{boat.battery:.0%}" if math.isfinite(boat.battery) else UNKNOWN,
        "time": duration(boat.minutes_left),
        "home": words.distance(round(boat.metres_home)) if math.isfinite(boat.metres_home) else UNKNOWN,
        "budget": boat.endurance_minutes,
        "fault": boat.state == State.FAULT,
    }


def describe_reading(reading: Any) -> str:
    """A LatestReading's value, or a dash if it is old."""
    return words.rounded(reading.value, 3 + (abs(reading.value) >= 100)) if is_fresh(reading) else UNKNOWN


def is_fresh(reading: Any) -> bool:
    """Whether a LatestReading is a number that was read just now."""
    return math.isfinite(reading.value) and reading.age < OLD_READING_SECONDS


def describe_region(region: Any, target: Any) -> list[str]:
    """Lines on a Region for its Target, the first with its name and verdict."""
    title = f"{region_name(region.name)}: {region.verdict}"
    if not (math.isfinite(region.mean) and math.isfinite(region.std)):
        return [title, "Too few readings near it for an estimate"]
    decimals = min(max(1 - math.floor(math.log10(region.std)), 0), 8) if region.std > 0 else 2
    return [
        title,
        f"Mean {region.mean:,.{decimals}f} {target.unit}".strip() + f", standard error {region.std:,.{decimals}f}",
        f"Probability {limit_of(target)}: {words.percent(region.probability)}",
    ]


def limit_of(target: Any) -> str:
    """As in "below 5 mg/L" or "outside 6.5 to 9"."""
    above, below = (limit if math.isfinite(limit) else None for limit in (target.above, target.below))
    return words.past(Limits(above, below), target.unit)


def duration(minutes: float) -> str:
    """As in "40 s", "12 min" or "2 h 05", rounded down."""
    if not math.isfinite(minutes):
        return UNKNOWN
    hours, rest = divmod(int(minutes), 60)
    return f"{hours} h {rest:02}" if hours else f"{rest} min" if rest else f"{int(60 * minutes)} s"


def sentence(text: str) -> str:
    """With a full stop. The first word gets a capital unless it may be a name, as in "red: ..."."""
    first = text.partition(" ")[0]
    return text and f"{text[0].upper() if first.isalpha() else text[0]}{text[1:].rstrip('.')}."
