"""`aas report`: the results of a mission, from its log."""

from pathlib import Path

import click

from aas_ros.cli.options import check_out, out_options
from aas_ros.cli.survey import READINGS


@click.command("report")
@click.argument("log", type=READINGS)
@out_options
@click.option("--title", metavar="TEXT", default="", help="Heading of the report, such as the lake's name.")
def command(log: Path, out: Path, overwrite: bool, title: str) -> None:
    """Write the report of a mission from its log.

    LOG is a mission log, or a folder whose newest log is taken. The mission may be unfinished or still running.

    \b
    Examples:
      aas report ~/surveys/north_bay --out results/north_bay
      aas report mission-0002.jsonl --title "North Bay, June" --out results/june
    """
    from aas_ros.io.log import read_outcome
    from aas_ros.report.findings import Source
    from aas_ros.report.results import answer, write_results

    check_out(out, overwrite)
    outcome = read_outcome(log)
    page = write_results(outcome, out, Source(title))
    click.echo(f"{answer(outcome)}\nReport: {page}")
