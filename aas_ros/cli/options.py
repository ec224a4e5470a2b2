"""Options that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import click

from aas_ros.core.errors import InputError
from aas_ros.report.folder import REPORT_FILES

F = TypeVar("F", bound=Callable)

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def out_options(command: F) -> F:
    """Add `--out DIR` and `--overwrite`. Pass both to `check_out` before the long work starts."""
    folder = click.Path(file_okay=False, path_type=Path)
    command = click.option("--overwrite", is_flag=True, help="Replace an earlier result in that folder.")(command)
    return click.option("--out", type=folder, required=True, metavar="DIR", help="Folder for the results.")(command)


def heading_options(command: F) -> F:
    """Add `--title`, `--operator` and `--instrument`, for the top of a report."""
    for name, text in {
        "--instrument": "The sonde, for the report's heading.",
        "--operator": "Who made the survey.",
        "--title": "Title of the report, such as the lake's name.",
    }.items():
        command = click.option(name, metavar="TEXT", default="", help=text)(command)
    return command


def check_out(out: Path, overwrite: bool, names: Iterable[str] = REPORT_FILES) -> None:
    """Create the folder for results of these `names`. Refuse one that holds files, unless told to overwrite.

    Even then a result must not replace an input: any file on the command line, or named by its mission file.
    """
    results, inputs = [out / name for name in names if (out / name).exists()], _inputs()
    for result in results:
        if any(path.exists() and path.samefile(result) for path in inputs):
            raise InputError(f"the results would replace {result}, which is an input; choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    if not overwrite and any(not path.name.startswith(".") for path in out.iterdir()):
        raise InputError(f"{out} is not empty: choose another --out, or add --overwrite")


def _inputs() -> list[Path]:
    from aas_ros.io.hints import split_column
    from aas_ros.io.mission_file import read_mission
    from aas_ros.settings.flat import named_files

    given = click.get_current_context().params
    values = [one for value in given.values() for one in (value if isinstance(value, tuple) else [value])]
    paths = [value for value in values if isinstance(value, Path)] + named_files(read_mission(given.get("mission")))
    return [split_column(path)[0] for path in paths]  # a hint may be FILE:COLUMN
