"""Read a mission file, which is an ordinary ROS 2 parameter file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from aas_ros.core.errors import InputError
from aas_ros.settings import Settings, parse
from aas_ros.settings.flat import dotted

NODE = "area_search_node"
MAX_BYTES = 1_000_000


def read_mission(path: Path | str | None) -> Settings:
    """Validated settings, with paths taken from the file's folder. No file gives the defaults."""
    if path is None:
        return Settings()
    path = Path(path).expanduser()
    try:
        return parse(_parameters(_load(path)), path.absolute().parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise InputError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _load(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"too large for a mission file (the limit is {MAX_BYTES // 10**6} MB)")
        return yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise InputError(str(error.strerror)) from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{line}not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise InputError("not a text file in UTF-8") from None


def _parameters(document: Any) -> dict[str, Any]:
    """Merge the sections meant for our node. Those of other nodes may share the file."""
    merged: dict[str, Any] = {}
    sections = [values for node, values in _sections(document, "") if node.split("/")[-1] in ("*", "**", NODE)]
    if not sections:
        raise InputError(f"no parameters for {NODE}: the file must open with '/**:' and then '  ros__parameters:'")
    for values in sections:
        merged.update(dotted(values))
    return merged


def _sections(tree: Any, node: str) -> Iterator[tuple[str, dict]]:
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if key == "ros__parameters" and isinstance(value, dict):
            if stray := [other for other in tree if other != key]:
                raise InputError(f"{stray[0]} must be indented under ros__parameters")
            yield node, value
        else:
            yield from _sections(value, f"{node}/{key}")
