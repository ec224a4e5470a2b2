"""The one exception for a user's mistake, and the checks that raise it."""

import math
from numbers import Integral
from typing import Any


class InputError(ValueError):
    """Bad input. The message is one line that names the cause, and nothing has changed."""


def number(name: str, value: Any, *, above: float = -math.inf, at_least: float = -math.inf) -> float:
    """Return `value` as a finite float within its bound."""
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a number, not {value!r}") from None
    if not math.isfinite(result):
        raise InputError(f"{name} must be a finite number, not {result}")
    if result <= above:
        raise InputError(f"{name} must be more than {above:g}, not {result:g}")
    if result < at_least:
        raise InputError(f"{name} must be at least {at_least:g}, not {result:g}")
    return result


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    """Return `value` as an int within its bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= (most or math.inf):
        bounds = f"from {least} to {most:,}" if most else f"of at least {least}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}")
    return int(value)
