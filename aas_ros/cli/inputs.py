"""Read the files of a command line as surveys of its targets."""

from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import timezone
from pathlib import Path
from typing import Any

import numpy as np

from aas_ros.cli.quantities import Quantity
from aas_ros.core.errors import InputError
from aas_ros.io.bags import is_bag, read_channels
from aas_ros.io.surveys import ReadOptions, Survey, read_surveys
from aas_ros.io.tables.clocks import parse_zone
from aas_ros.io.tables.table import read_table
from aas_ros.report.findings import Source
from aas_ros.settings import Settings, Target


def read_file(path: Path, settings: Settings, quantities: list[Quantity], options: dict[str, Any]) -> list[Survey]:
    """One survey for each target, from a table or a bag."""
    names = [field.name for field in fields(ReadOptions)]
    how = ReadOptions(**{name: options[name] for name in names if options.get(name) is not None})
    if not abs(how.clock_offset) < 4e9:
        raise InputError(f"--clock-offset must be a number of seconds, not {how.clock_offset:g}")
    if options["immersion_above"] is not None and not how.immersion:
        raise InputError("--immersion-above needs --immersion, to say which column it is about")
    pairs = list(zip(settings.targets, quantities, strict=True))
    if not is_bag(path):
        if not (quantities[0].value or quantities[0].known):
            table = read_table(path, how.sheet)
            raise InputError(f"name the readings with --value; {path} has {table.listing(range(len(table.names)))}")
        return read_surveys(path, [given.value or target.column or target.name for target, given in pairs], how)

    boat = settings.boats[0]
    if boat.immersion_topic and not how.immersion:
        channel = _channel(boat.immersion_topic, boat.immersion_field, boat.immersion_code)
        how = replace(how, immersion=channel, immersion_above=boat.immersion_above)
    how = replace(how, position_topic=how.position_topic or boat.position_topic)
    channels = [
        given.value or (_channel(target.topic, target.field, target.code) if given.known else "--value")
        for target, given in pairs
    ]
    coded = next((target for target in settings.targets if target.code is not None), settings.targets[0])
    return read_channels(path, channels, how, coded.code_field)


def named_targets(targets: Sequence[Target], quantities: list[Quantity], surveys: list[list[Survey]]) -> list[Target]:
    """The targets with the names and units that the report shows. `surveys` has all those of each target."""
    named = [_named(*each) for each in zip(targets, quantities, surveys, strict=True)]
    names = [target.name for target in named]
    named = [replace(one, name=f"{one.name} {one.unit}".strip()) if names.count(one.name) > 1 else one for one in named]
    if len({target.name for target in named}) < len(named):
        raise InputError(f"two quantities are called {max(names, key=names.count)}; give each its own --name")
    return named


def source_of(paths: Sequence[Path], surveys: list[Survey], zone: str | None) -> Source:
    """The files' names, which columns were taken as what, and the zone in which to show their times."""
    columns = [survey.columns for survey in surveys if survey.columns]
    zoned = all(survey.clock is None or survey.clock.zoned for survey in surveys)
    shown = parse_zone(zone) if zone else timezone.utc
    return Source(
        tuple(path.absolute().name for path in paths), tuple(dict.fromkeys(columns)), shown if zoned else None
    )


def _named(target: Target, quantity: Quantity, surveys: list[Survey]) -> Target:
    units = {_spelling(survey.unit): survey for survey in surveys if survey.unit}
    if len(units) > 1 and not quantity.unit:
        first, second, *_ = units.values()
        raise InputError(
            f"{first.path} has {first.name} in {first.unit}, but {second.path} in {second.unit}; "
            "if they mean the same, say which with --unit"
        )
    name = quantity.name or (target.name if quantity.known else surveys[0].name)
    unit = target.unit or next((survey.unit for survey in units.values()), "")
    target = replace(target, name=name, unit=unit, column=surveys[0].name)  # the heading tells which quantity it is
    return target if quantity.has_limit else replace(target, above=float(np.nanmedian(surveys[0].value)))


def _spelling(unit: str) -> str:
    return unit.casefold().replace("μ", "u").replace(" ", "").replace("°", "")


def _channel(topic: str, field: str, code: int | None) -> str:
    return f"{topic}:{field}:{'' if code is None else code}"
