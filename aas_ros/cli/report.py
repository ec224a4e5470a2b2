"""`aas report`: the results of a mission, from its log."""

from pathlib import Path

import click

from aas_ros.cli.options import check_out, heading_options, out_options
from aas_ros.cli.survey import READINGS


@click.command("report")
@click.argument("log", type=READINGS)
@out_options
@heading_options
def command(log: Path, out: Path, overwrite: bool, title: str, operator: str, instrument: str) -> None:
    """Write the report of a mission from its log.

    LOG is a mission log, or a folder, whose latest survey is taken. The mission may be unfinished or still running.

    \b
    Examples:
      aas report ~/surveys/north_bay --out results/north_bay
      aas report mission-0002.jsonl --title "North Bay, June" --out results/june
    """
    from aas_ros.io.log import read_outcome
    from aas_ros.report.findings import Heading, Source, findings
    from aas_ros.report.results import in_brief, write_folder

    check_out(out, overwrite)
    results = findings(read_outcome(log), Source((log.absolute().name,)))
    page = write_folder(results, out, Heading(title, operator, instrument))
    click.echo(f"{in_brief(results)}\nReport: {page}")
