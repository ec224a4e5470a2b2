"""Numbers, limits and times as a reader meets them."""

from datetime import date, datetime

from aas_ros.core.inference.rules import Limits
from aas_ros.mission.outcome import sides


def percent(probability: float | None) -> str:
    """No model is ever certain, so this never says 0% or 100%."""
    if probability is None:
        return "–"
    return "> 99%" if probability > 0.99 else "< 1%" if probability < 0.01 else f"{probability:.0%}"


def share(part: float) -> str:
    """A share from 0 to 1, with a decimal where rounding would make it none or all."""
    return f"{part:.1%}" if 0.0005 <= min(part, 1 - part) < 0.01 else f"{part:.0%}"


def distance(metres: float) -> str:
    """In metres or kilometres."""
    return f"{metres / 1000:,.1f} km".replace(".0 ", " ") if metres >= 1000 else f"{rounded(metres, 3)} m"


def area(square_metres: float, whole: float | None = None) -> str:
    """In square metres or hectares, whichever suits the `whole` that it is part of."""
    if (whole or square_metres) < 1e4:
        return f"{rounded(round(square_metres), 3)} m²"
    return f"{rounded(round(square_metres / 1e4, 3), 2 + (square_metres >= 1e5))} ha"


def past(limits: Limits, unit: str) -> str:
    """As in "below 5 mg/L" or "outside 6.5 to 9"."""
    given = sides(limits)
    numbers = " to ".join(f"{limit:.10g}" for limit in given.values())
    return f"{'outside' if len(given) == 2 else next(iter(given))} {numbers} {unit}".strip()


def period(start: datetime, end: datetime) -> str:
    """As in "13 June 2024, 15:00 to 15:21 UTC"."""
    second_day = "" if start.date() == end.date() else f"{day(end)}, "
    return f"{day(start)}, {start:%H:%M} to {second_day}{end:%H:%M} {end.tzname() or 'by the logger’s clock'}"


def day(moment: date) -> str:
    """As in "13 June 2024"."""
    return f"{moment.day} {moment:%B %Y}"


def many(count: int, thing: str) -> str:
    """As in "1 region" or "1,200 regions"."""
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def rounded(value: float, digits: int = 2) -> str:
    """To significant digits, with no exponent at usual sizes."""
    return f"{float(f'{value:.{digits}g}'):,.10g}"
