"""`aas analyse`: verdicts from a recorded survey."""

from pathlib import Path
from typing import Any

import click

from aas_ros.cli.options import check_out, out_options
from aas_ros.cli.survey import READINGS, study, survey_options


@click.command("analyse")
@click.argument("readings", type=READINGS)
@out_options
@survey_options
def command(readings: Path, out: Path, overwrite: bool, **options: Any) -> None:
    """Judge a recorded survey and write its report.

    READINGS is a CSV or xlsx table, or a ROS 2 bag. Position and time are found by their usual names. Without --area,
    the area is the water around the track.

    \b
    Examples:
      aas analyse survey.csv --value "ODO mg/L" --below 5 --out results/june
      aas analyse survey.xlsx --value turbidity --above 25 --area lake.kml \\
          --cell 50 --out results/plume
      aas analyse sonde.csv --track boat.gpx --timezone America/New_York \\
          --value "ODO mg/L" --below 5 --out results/joined
      aas analyse bag/ --value /sonde/do:data --below 5 --out results/bag
    """
    check_out(out, overwrite)
    _, _, outcome, survey, _ = study(readings, options)

    from aas_ros.report.exports import readings_csv
    from aas_ros.report.findings import Source
    from aas_ros.report.results import answer, write_results

    source = Source(readings.absolute().name)
    if survey:
        source = source._replace(notes=tuple(survey.notes), zoned=survey.clock is None or survey.clock.zoned)
        with (out / "cleaned.csv").open("w", encoding="utf-8", newline="") as file:
            file.writelines(readings_csv(outcome, source))
    page = write_results(outcome, out, source)
    click.echo(f"{answer(outcome)}\nReport: {page}")
