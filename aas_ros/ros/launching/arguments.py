"""A node's command line.

Parameter files are read here and not by rcl, so that they mean the same as they do to the `aas` commands: rcl
refuses `[0, 0.5]` and forgets which folder a relative path was written in.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from aas_ros.core.errors import InputError
from aas_ros.io.mission_file import read_parameters
from aas_ros.settings import Settings, parse, with_boats
from aas_ros.settings.flat import anchor_paths


@dataclass(frozen=True)
class Arguments:
    """The settings, and the options that `_parser` describes."""

    settings: Settings
    use_sim_time: bool
    simulated: bool
    boat: str | None
    final_report: bool
    parent: int | None
    ros: list[str]  # what is left for rcl, such as remappings
    reread: Callable[[], Settings]  # the settings as the files have them now, under the same overrides


def read_arguments(program: str, argv: list[str]) -> Arguments:
    """What `argv`, the words after the program's name, asks for. Raises `InputError` for bad settings."""
    given, rest = _parser(program).parse_known_args(argv)
    if rest and rest[0] != "--ros-args":
        raise InputError(f"unknown argument {rest[0]}: a mission file follows --ros-args --params-file")
    settings, use_sim_time = _settings(given.params_file, given.param)
    if given.boats is not None:
        settings = with_boats(settings, given.boats)
    options = (given.simulated, given.boat, given.final_report, given.parent)
    return Arguments(settings, use_sim_time, *options, rest, lambda: read_arguments(program, argv).settings)


def _parser(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(program, allow_abbrev=False, description="A node of aas_ros: see docs/ros.md.")
    parser.add_argument("--simulated", action="store_true", help="search with the simulated boats")
    parser.add_argument("--boats", type=int, metavar="N", help="use N copies of the mission's first boat")
    parser.add_argument("--boat", metavar="NAME", help="the boat that a sim_boat_node plays")
    parser.add_argument("--no-report", action="store_false", dest="final_report", help="write no report at the end")
    parser.add_argument("--parent", type=int, metavar="PID", help="end if this, the parent process, is killed")
    ros = parser.add_argument_group("after --ros-args")
    ros.add_argument("--params-file", type=Path, action="append", default=[], metavar="FILE", help="a mission file")
    ros.add_argument("-p", "--param", action="append", default=[], metavar="NAME:=VALUE", help="overrides the files")
    return parser


def _settings(files: list[Path], overrides: list[str]) -> tuple[Settings, bool]:
    """Later files go over earlier ones, and `-p` over all."""
    values = {name: value for file in files for name, value in read_parameters(file).items()}
    values |= anchor_paths(dict(map(_override, overrides)), Path.cwd())
    use_sim_time = values.get("use_sim_time", False)
    if not isinstance(use_sim_time, bool):
        raise InputError(f"use_sim_time must be true or false, not {use_sim_time!r}")
    return parse(values), use_sim_time


def _override(rule: str) -> tuple[str, Any]:
    name, separator, text = rule.partition(":=")
    if not separator:
        raise InputError(f"-p {rule}: expected NAME:=VALUE")
    try:
        return name.rpartition(":")[2], yaml.safe_load(text)  # a name may open with its node's, as `node:name`
    except yaml.YAMLError:
        raise InputError(f"{name} is not valid YAML: {text!r}") from None
