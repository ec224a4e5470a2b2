"""Pick a number out of a ROS message of any type, by a path such as `data` or `channels[2].value`."""

import re
from numbers import Real
from typing import Any

from aas_ros.core.errors import InputError

_PATH = re.compile(r"[A-Za-z]\w*(\[\d+\])?(\.[A-Za-z]\w*(\[\d+\])?)*")


class FieldPath:
    """With a `code`, `path` leads to an array, and `code_path` to an array of codes in the same order.

    A path may pass through an array of messages: `channels.value` is the array of every channel's value.
    """

    def __init__(self, path: str, code: int | None = None, code_path: str = "parameters") -> None:
        self.path, self.code, self.code_path = path, code, code_path
        self._steps = _steps(path)
        self._code_steps = [] if code is None else _steps(code_path)

    def read(self, message: Any) -> float:
        """The number in one message."""
        value = _follow(message, self._steps, self.path)
        if self.code is not None:
            value = self._by_code(value, _follow(message, self._code_steps, self.code_path))
        if _is_array(value):
            raise InputError(f"{self.path} is an array: give an index, as in {self.path}[0], or a code")
        if not isinstance(value, Real):
            raise InputError(f"{self.path} is not a number")
        return float(value)

    def _by_code(self, values: Any, codes: Any) -> Any:
        if not (_is_array(values) and _is_array(codes) and len(values) == len(codes)):
            raise InputError(f"{self.path} and {self.code_path} are not arrays of the same length")
        listed = list(codes)
        if self.code not in listed:
            raise InputError(f"no code {self.code} in {self.code_path}, which has {', '.join(map(str, listed))}")
        return values[listed.index(self.code)]


def _steps(path: str) -> list[str | int]:
    if not _PATH.fullmatch(path):
        raise InputError(f"{path!r} is not a field path such as data, pose.position.z or values[2]")
    return [int(step) if step.isdigit() else step for step in re.findall(r"\w+", path)]


def _follow(value: Any, steps: list[str | int], path: str) -> Any:
    try:
        for step in steps:
            if isinstance(step, int):
                value = value[step]
            else:
                value = [getattr(item, step) for item in value] if _is_array(value) else getattr(value, step)
    except (AttributeError, IndexError, TypeError):
        raise InputError(f"the message has no field {path}") from None
    return value


def _is_array(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)
