"""Read a mission file, which is an ordinary ROS 2 parameter file."""

import re
from collections import Counter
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
    except RecursionError:
        raise InputError(f"{path.name}: nested too deeply, or refers to itself") from None


class _Loader(yaml.SafeLoader):
    """Closes YAML's traps: of a repeated key it keeps the last, and it reads 050 as 40 and 1:30 as 90."""

    def construct_number(self, node: yaml.ScalarNode) -> Any:
        if re.match(r"[-+]?0\d|.*:", node.value):
            return node.value
        return yaml.SafeLoader.yaml_constructors[node.tag](self, node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise InputError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_number)


def _load(text: str) -> Any:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"too long for a mission file (the limit is {MAX_CHARACTERS:,} characters)")
    try:
        return yaml.load(text.replace("\xa0", " "), _Loader)  # text pasted from a web page has no-break spaces
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None


def _parameters(document: Any) -> dict[str, Any]:
    """Merge the sections meant for our node, its own over the wildcards. Those of other nodes may share the file."""
    ours = [(node, values) for node, values in _sections(document, "") if node in ("*", "**", NODE)]
    if not ours:
        raise InputError(f"no parameters for {NODE}: the file must open with '/**:' and then '  ros__parameters:'")
    merged: dict[str, Any] = {}
    for _, values in sorted(ours, key=lambda section: section[0] == NODE):
        pairs = list(dotted(values))
        if repeated := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
            raise InputError(f"{repeated[0]} is given twice")
        merged.update(pairs)
    return merged


def _sections(tree: Any, node: str) -> Iterator[tuple[str, dict]]:
    """Yield each node's name, without its namespace, and its parameters."""
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if key == "ros__parameters":
            yield node, value if isinstance(value, dict) else {}
        elif "ros__parameters" in tree or not isinstance(value, dict):
            raise InputError(f"{key} must be indented under ros__parameters, and that under '/**:'")
        else:
            yield from _sections(value, str(key).split("/")[-1])
