"""Read a mission file, which is an ordinary ROS 2 parameter file."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from aas_ros.core.errors import InputError
from aas_ros.io.text import read_bytes
from aas_ros.settings import Settings, parse
from aas_ros.settings.flat import anchor_paths, dotted

NODE = "area_search_node"
MAX_BYTES = 200_000  # also once its aliases are written out


def read_mission(path: Path | str | None) -> Settings:
    """Validated settings, with paths taken from the file's folder. No file gives the defaults."""
    return Settings() if path is None else parse(read_parameters(path))


def read_parameters(path: Path | str) -> dict[str, Any]:
    """The file's values by dotted name, with absolute paths but unchecked, to be merged with others and parsed."""
    path = Path(path).expanduser()
    content = read_bytes(path, MAX_BYTES)
    try:
        return anchor_paths(_parameters(_load(content)), path.absolute().parent)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except RecursionError:
        raise InputError(f"{path.name}: nested too deeply") from None


class _Loader(yaml.SafeLoader):
    """Closes YAML's traps: aliases multiply, a repeated key keeps its last value, 050 is 40 and 1:30 is 90."""

    def construct_document(self, node: yaml.Node) -> Any:
        waiting, size = [node], 0
        while waiting:
            item = waiting.pop()
            size += 1 + len(item.value)
            if size > MAX_BYTES:
                raise InputError(f"its aliases refer to themselves, or expand to more than {MAX_BYTES:,} characters")
            if isinstance(item, yaml.CollectionNode):
                waiting += chain.from_iterable(item.value) if isinstance(item, yaml.MappingNode) else item.value
        return super().construct_document(node)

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


def _load(content: bytes) -> Any:
    try:
        return yaml.load(content.replace("\xa0".encode(), b" "), _Loader)  # a web page's text has no-break spaces
    except InputError:
        raise
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise InputError(f"line {line} has a character that is not UTF-8 text; save the file as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{where}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError) as error:  # a tag on the wrong value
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
