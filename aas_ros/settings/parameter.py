"""One parameter: what it means, and which values it takes."""

import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aas_ros.core.errors import InputError

NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")  # what ROS allows as one part of a topic name


class Paths:
    """The kind of a parameter that lists files."""


@dataclass(frozen=True)
class Parameter:
    kind: type  # bool, int, float, str, Path, Paths, tuple (two numbers) or list (names)
    default: Any  # None: unset
    help: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    strict: bool = False  # the bounds themselves are excluded
    choices: tuple[str, ...] = ()

    @property
    def allowed(self) -> str:
        """The choices or bounds in words; empty if there are none."""
        if self.choices:
            return ", ".join(self.choices)
        words = ("above", "below") if self.strict else ("at least", "at most")
        bounds = zip(words, (self.low, self.high), strict=True)
        return " and ".join(f"{word} {bound:.10g}" for word, bound in bounds if math.isfinite(bound))

    def check(self, name: str, value: Any) -> Any:
        """Return `value` as this parameter's type, or raise an error that names the parameter."""
        if value is None and self.default is None:
            return None
        if self.kind in (int, float):
            return self._number(name, value)
        if self.kind is bool:
            return _expect(isinstance(value, bool), name, "true or false", value)
        if self.kind is tuple:
            _expect(isinstance(value, list | tuple) and len(value) == 2, name, "a list of two numbers", value)
            return tuple(self._number(name, item) for item in value)
        if self.kind is Paths:
            files = value if isinstance(value, list | tuple) else [value]
            _expect(all(isinstance(one, str | Path) for one in files), name, "a list of file names", value)
            return tuple(user_path(str(one).strip()) for one in files if str(one).strip()) or None
        if self.kind is list:
            return _names(name, value)
        return self._text(name, value)

    def _number(self, name: str, value: Any) -> float:
        try:
            number = math.nan if isinstance(value, bool) else float(value)  # YAML 1.1 reads 1e-3 as text
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        _expect(math.isfinite(number), name, f"a number ({self.unit})" if self.unit else "a number", value)
        inside = self.low < number < self.high if self.strict else self.low <= number <= self.high
        _expect(inside, name, f"{self.allowed} {self.unit}".strip(), value)
        if self.kind is int:
            _expect(number.is_integer(), name, "a whole number", value)
            return int(number)
        return number

    def _text(self, name: str, value: Any) -> str | Path | None:
        _expect(isinstance(value, str | Path | int) and not isinstance(value, bool), name, "text", value)
        text = str(value).strip()
        if not text and self.default is None:
            return None
        if self.choices:
            _expect(text.lower() in self.choices, name, f"one of {self.allowed}", value)
            return text.lower()
        _expect(bool(text) or not self.default, name, "some text", value)
        return user_path(text) if self.kind is Path else text


def user_path(text: str) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it leaves an unknown `~name` as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def declare(kind: type, default: Any, help: str, unit: str = "", **rules: Any) -> Any:
    """A dataclass field that carries its `Parameter`."""
    return field(default=default, metadata={"parameter": Parameter(kind, default, help, unit, **rules)})


def _expect(holds: bool, name: str, what: str, value: Any) -> Any:
    if not holds:
        raise InputError(f"{name} must be {what}, not {'empty' if value in (None, [], '') else repr(value)}")
    return value


def _names(name: str, value: Any) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else value
    _expect(isinstance(names, list | tuple) and len(names) > 0, name, "a list of one or more names", value)
    for item in names:
        _expect(isinstance(item, str) and bool(NAME.fullmatch(item)), name, "names of letters, digits and _", item)
    _expect(len(set(names)) == len(names), name, "a list without repeats", value)
    return tuple(names)
