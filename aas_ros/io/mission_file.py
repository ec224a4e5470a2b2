"""Read a mission file, which is an ordinary ROS 2 parameter file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from aas_ros.core.errors import InputError
from aas_ros.io.text import read_text
from aas_ros.settings import Settings, parse
from aas_ros.settings.flat import anchor_paths, dotted

NODE = "area_search_node"
MAX_CHARACTERS = 200_000


def read_mission(path: Path | str | None) -> Settings:
    """Validated settings, with paths taken from the file's folder. No file gives the defaults."""
    return Settings() if path is None else parse(read_parameters(path))


def read_parameters(path: Path | str) -> dict[str, Any]:
    """The file's values by dotted name, with absolute paths but unchecked, to be merged with others and parsed."""
    path = Path(path).expanduser()
    text = read_text(path)
    try:
        return anchor_paths(_parameters(_load(text)), path.absolute().parent)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise InputError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _load(text: str) -> Any:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"too long for a mission file (the limit is {MAX_CHARACTERS:,} characters)")
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None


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
