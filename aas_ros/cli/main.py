"""The `aas` command. Each subcommand is the `command` of the module of its name, loaded when asked for."""

import gc
import logging
import os
from importlib import import_module
from typing import Any

import click

from aas_ros import __version__
from aas_ros.cli.quantities import ARGUMENTS
from aas_ros.core.errors import InputError
from aas_ros.core.libraries import require_libraries

COMMANDS = ("simulate", "demo", "analyse", "compare", "plan", "report", "fit", "check", "benchmark")
BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def limit_blas_threads() -> None:
    """Threads slow our small solves down. Call this before NumPy loads; a user's own choice is kept."""
    if not any(name in os.environ for name in BLAS_THREADS):
        os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))


class _Notes(logging.Handler):
    """Prints each distinct warning of the package once."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self._seen:
            self._seen.add(text)
            click.echo(f"Note: {text}", err=True)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = "analyse" if cmd_name == "analyze" else cmd_name
        return import_module(f"aas_ros.cli.{name}").command if name in COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        ctx.meta[ARGUMENTS] = args[1:]
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        limit_blas_threads()
        gc.set_threshold(50_000)  # a large report makes millions of small objects, and hardly any cycles
        logger, notes = logging.getLogger("aas_ros"), _Notes()
        logger.addHandler(notes)
        ctx.call_on_close(lambda: logger.removeHandler(notes))
        try:
            require_libraries()
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except ModuleNotFoundError as error:
            raise click.ClickException(
                f"the Python module {error.name} is not installed: see docs/install.md"
            ) from None
        except BrokenPipeError:
            raise  # click ends quietly on this
        except OSError as error:
            raise click.ClickException(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            ) from None


@click.group("aas", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Find the parts of a lake whose average reading is above or below a limit.

    \b
    Examples:
      aas simulate --out results/first
      aas simulate mission.yaml --compare --out results/rehearsal
      aas analyse survey.csv --value oxygen --below 5 --out results/survey
    """
