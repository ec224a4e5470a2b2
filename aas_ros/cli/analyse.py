"""`aas analyse`: verdicts from recorded surveys."""

from pathlib import Path
from typing import Any

import click

from aas_ros.cli.options import check_out, heading_options, out_options
from aas_ros.cli.survey import READINGS, studies, survey_options


@click.command("analyse")
@click.argument("readings", type=READINGS, nargs=-1, required=True)
@out_options
@survey_options
@heading_options
def command(
    readings: tuple[Path, ...], out: Path, overwrite: bool, title: str, operator: str, instrument: str, **options: Any
) -> None:
    """Judge a recorded survey and write its report.

    READINGS are tables, ROS 2 bags or mission logs, judged together. Position and time are found by their usual names.
    Without --area, the area is the water around the track.

    Repeat --value for several quantities. A limit, name, unit, hint or probe option is for the --value before it, or
    for all if it comes before the first.

    \b
    Examples:
      aas analyse survey.csv --value "ODO mg/L" --below 5 --out results/june
      aas analyse morning.xlsx afternoon.xlsx --area lake.kml --out results/day \\
          --value turbidity --above 25 --value pH --below 6.5 --above 9
      aas analyse sonde.csv --track boat.gpx --timezone America/New_York \\
          --value "ODO mg/L" --below 5 --out results/joined
      aas analyse bag/ --mission mission.yaml --out results/bag
    """
    from aas_ros.report.findings import Heading, findings
    from aas_ros.report.results import in_brief, write_folder

    check_out(out, overwrite)
    (known,) = studies([readings], options)
    results = findings(known.outcome, known.source)
    del known  # its raw rows and its model are large, and no longer needed
    page = write_folder(results, out, Heading(title, operator, instrument))
    click.echo(f"{in_brief(results)}\nReport: {page}")
