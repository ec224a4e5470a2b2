"""`aas benchmark`: reproduce the published figures."""

from pathlib import Path

import click

from aas_ros.benchmarks import names

NAMES = names()


@click.command(
    epilog=f"The names are {', '.join(NAMES)}.\n\n\b\nExamples:\n  aas benchmark paper --out results/paper\n"
    "  aas benchmark boat lakes --runs 20 --data ~/field-data --out results/quick"
)
@click.argument("names", nargs=-1, type=click.Choice(NAMES), metavar="[NAME]...")
@click.option("--out", type=click.Path(path_type=Path), default="results/benchmarks", show_default=True)
@click.option("--runs", type=click.IntRange(1), help="Runs of each experiment.  [default: as published]")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="The first run's seed.")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Public field data, for the figures on real lakes: a folder with lakes/, surveys/ and areas/.",
)
def command(names: tuple[str, ...], out: Path, runs: int | None, seed: int, data: Path | None) -> None:
    """Reproduce the published figures.

    With no name, all of them run.
    """
    from aas_ros.benchmarks.common import Options, run_all

    run_all(names or NAMES, Options(out, runs, seed, data), click.echo, skip_refusals=not names)
