"""`aas fit`: model settings from an earlier survey."""

import re
from pathlib import Path
from typing import Any

import click

from aas_ros.cli.survey import READINGS, study, survey_options
from aas_ros.core.errors import InputError


@click.command("fit")
@click.argument("readings", type=READINGS)
@survey_options
def command(readings: Path, **options: Any) -> None:
    """Learn model settings from an earlier survey.

    READINGS is a table, a ROS 2 bag or a mission log, read as by `aas analyse`; no limit is needed. Paste what is
    printed into the target's section of a mission file.

    \b
    Examples:
      aas fit june.csv --value "ODO mg/L" --name oxygen --response-time 25
      aas fit ~/surveys/north_bay
    """
    known = study(readings, options, needs_limit=False)
    for target, search in zip(known.outcome.targets, known.estimator.searches, strict=True):
        model = search.fitted
        if model is None or search.in_pilot:
            raise InputError(f"{readings} has {target.name} readings from too few places to learn a model")
        section = re.sub(r"[^A-Za-z0-9_]+", "_", target.name).strip("_")
        settings = {name: getattr(model, name) for name in ("length_scale", "aspect", "angle", "noise_std")}
        lines = [
            f"{section if section[:1].isalpha() else f'value_{section}'}:",
            *(f"  {name}: {_number(value, 2)}" for name, value in search.posterior.probe._asdict().items() if value),
            f"  model:  # learned from {len(target.readings):,} readings",
            f"    kernel: {model.kernel}",
            *(f"    {name}: {_number(value, 3)}" for name, value in settings.items() if value is not None),
            "    # The level and the spread change from day to day, so they are best left to be learned.",
            f"    # mean: {_number(model.mean or 0, 6)}",
            f"    # std: {_number(model.std or 0, 3)}",
        ]
        click.echo("\n".join(f"    {line}" for line in lines))


def _number(value: float, digits: int) -> str:
    """With a point and no exponent, the one form that ROS and YAML both read as a float."""
    import numpy as np

    return np.format_float_positional(value, digits, fractional=False, trim="0")
