"""`aas compare`: where the water changed between two surveys."""

from pathlib import Path
from typing import Any

import click

from aas_ros.cli.options import check_out, heading_options, out_options
from aas_ros.cli.survey import READINGS, studies, survey_options


@click.command("compare")
@click.argument("before", type=READINGS)
@click.argument("after", type=READINGS)
@out_options
@survey_options
@heading_options
def command(
    before: Path, after: Path, out: Path, overwrite: bool, title: str, operator: str, instrument: str, **options: Any
) -> None:
    """Map where the water got better or worse between two surveys.

    BEFORE and AFTER are each a table, a ROS 2 bag or a mission log, read as by `aas analyse` and judged on the same
    regions. A log brings its own area and limits, which the options override.

    \b
    Examples:
      aas compare june.csv july.csv --value "ODO mg/L" --below 5 --out change
      aas compare mission-0001.jsonl mission-0002.jsonl --out change
    """
    from aas_ros.mission.change import change_between
    from aas_ros.report.change import Comparison
    from aas_ros.report.findings import Heading, findings
    from aas_ros.report.results import in_brief, write_folder

    check_out(out, overwrite)
    first, second = studies([[before], [after]], options)
    changes = map(change_between, first.estimator.searches, second.estimator.searches)
    surveys = findings(first.outcome, first.source, "before"), findings(second.outcome, second.source, "after")
    results = list(map(Comparison, *surveys, changes))
    page = write_folder(results, out, Heading(title, operator, instrument))
    click.echo(f"{in_brief(results)}\nReport: {page}")
