"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from aas_ros.core.errors import InputError

F = TypeVar("F", bound=Callable)

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def out_options(command: F) -> F:
    """Add `--out DIR` and `--overwrite`. Pass both to `check_out` before the long work starts."""
    folder = click.Path(file_okay=False, path_type=Path)
    command = click.option("--overwrite", is_flag=True, help="Replace an earlier result in that folder.")(command)
    return click.option("--out", type=folder, required=True, metavar="DIR", help="Folder for the results.")(command)


def check_out(out: Path, overwrite: bool) -> None:
    """Create the folder, and refuse one that already holds files unless told to overwrite."""
    out.mkdir(parents=True, exist_ok=True)
    if not overwrite and any(not path.name.startswith(".") for path in out.iterdir()):
        raise InputError(f"{out} is not empty: choose another --out, or add --overwrite")
