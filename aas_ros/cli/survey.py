"""What `analyse`, `plan` and `fit` share: the options that describe a survey, and the way from them to verdicts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from aas_ros.cli.options import FILE, F
from aas_ros.core.errors import InputError

if TYPE_CHECKING:
    from aas_ros.io.surveys import Survey
    from aas_ros.mission.estimator import Estimator
    from aas_ros.mission.outcome import Outcome
    from aas_ros.mission.site import Site
    from aas_ros.settings import Settings

READINGS = click.Path(exists=True, path_type=Path)  # a bag and a log may be folders
UNNAMED = "reading"  # stands for the target in messages about its settings


def _option(names: str, metavar: str | None, text: str, **more: Any) -> Callable:
    return click.option(*names.split(), metavar=metavar, help=text, **more)


_OPTIONS = [
    _option("--value", "COLUMN", "The readings: a column's name or number. In a bag: TOPIC[:FIELD[:CODE]]."),
    _option("--above", "X", "Flag regions whose mean is above X.", type=float),
    _option("--below", "X", "Flag regions whose mean is below X.", type=float),
    _option("--confidence", "P", "Probability needed for a verdict.  [default: 0.9]", type=float),
    _option(
        "--area", None, "Outline of the water: GeoJSON, KML, KMZ, Shapefile, GeoPackage, .plan or .poly.", type=FILE
    ),
    _option("--area-name", "NAME", "Which polygon is the water, where the file has several."),
    _option("--cell", "M", "Side of a region.  [default: about 100 regions]", type=float),
    _option("--regions", None, "Named polygons to judge in place of the grid.", type=FILE),
    _option("--mission", None, "Take the area, limit, sensor and model from a mission file.", type=FILE),
    _option("--name", "TEXT", "What to call the quantity. With --mission: which of its targets."),
    _option("--unit", "TEXT", "Its unit.  [default: from the column's heading]"),
    _option("--latitude --lat", "COLUMN", "Latitude or northing (in the track, if there is one)."),
    _option("--longitude --lon", "COLUMN", "Longitude or easting."),
    _option("--crs", "CODE", "Their coordinate system if not degrees, such as EPSG:32616."),
    _option("--time", "COLUMN", "Time, with or without the date."),
    _option("--date", "COLUMN", "Date, where it stands apart."),
    _option("--date-order", None, "How to read 01/02/2024.", type=click.Choice(["dmy", "mdy", "ymd"], False)),
    _option("--timezone", "ZONE", "Zone of times that state none, such as America/New_York or UTC-4."),
    _option("--sheet", "NAME", "Which sheet of a workbook."),
    _option("--track", None, "GPS track (table, GPX, or a GIS file of points) to join on time.", type=FILE),
    _option("--track-time", "COLUMN", "The track's time."),
    _option("--track-timezone", "ZONE", "The track's zone, if it differs from --timezone."),
    _option("--clock-offset", "S", "Seconds to add to the sonde's clock.", type=float),
    _option("--position-topic", "TOPIC", "Which NavSatFix topic of a bag."),
    _option(
        "--message-types",
        "PATH",
        "A .msg file or a package's folder, for a bag that holds no definitions (Humble). Repeatable.",
        type=READINGS,
        multiple=True,
    ),
    _option("--depth", "COLUMN", "The sonde's depth, or 'none'.  [default: found by its name]"),
    _option("--immersion", "COLUMN", "What shows that the sonde is in water, or 'none'.  [default: conductivity]"),
    _option("--immersion-above", "X", "It is in water while --immersion is above X.  [default: 0.05]", type=float),
    _option("--response-time", "S", "Time constant of the probe (T63).", type=float),
    _option("--delay", "S", "Time that water takes to reach the probe.  [default: learned]", type=float),
    _option("--accuracy", "X", "Standard deviation of an offset shared by all readings.", type=float),
    _option("--valid-range", "LOW HIGH", "Reject readings outside this range.", type=(float, float)),
    _option(
        "--hint",
        "FILE[:COLUMN]",
        "An earlier map of anything related: a GeoTIFF, a table or a mission log. Repeatable.",
        type=click.Path(path_type=Path),
        multiple=True,
    ),
    _option("--keep-zeros", None, "Believe readings of exactly 0, which an offline probe also sends.", is_flag=True),
]
_SETTINGS = {  # the parameter that each option overrides
    "confidence": "confidence",
    "area": "area.file",
    "area_name": "area.name",
    "cell": "area.cell",
    "regions": "area.regions",
    "keep_out": "area.keep_out",
    "shore_margin": "area.shore_margin",
    "speed": "boat.speed",
}
_RESULT_NAMES = ("cleaned", "regions", "route", "track")
_SENSOR = ("unit", "response_time", "delay", "accuracy", "valid_range")


class Study(NamedTuple):
    settings: Settings
    site: Site
    outcome: Outcome
    survey: Survey | None  # None for a mission log
    estimator: Estimator


def survey_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def protect_inputs(out: Path, *inputs: Any) -> None:
    """Even with --overwrite, a result must not replace a file that it is made from."""
    for path in inputs:
        if isinstance(path, Path) and path.resolve().parent == out.resolve() and path.stem.lower() in _RESULT_NAMES:
            raise InputError(f"the results would replace {path}; choose another --out")


def study(path: Path, options: dict[str, Any], needs_limit: bool = True) -> Study:
    """Read a table, a bag or a mission log, and judge it."""
    import numpy as np

    from aas_ros.io.log import is_log
    from aas_ros.survey.analysis import analyse

    if is_log(path):
        return _study_log(path, options)
    settings = read_settings(options, needs_limit)
    survey = _read(path, settings, options)
    target = settings.targets[0]
    name = options["name"] or (survey.name if target.name == UNNAMED else target.name)
    target = replace(target, name=name, unit=target.unit or survey.unit)
    if not (needs_limit or _has_limit(options) or options["mission"]):
        target = replace(target, above=float(np.nanmedian(survey.value)))
    settings = replace(settings, targets=(target,))
    site = _site(survey, settings)
    outcome, estimator = analyse(survey, settings, site)
    for note in survey.notes:
        click.echo(f"Note: {note}", err=True)
    return Study(settings, site, outcome, survey, estimator)


def read_settings(options: dict[str, Any], needs_limit: bool) -> Settings:
    """Settings with one target: the mission file's, overridden by the options."""
    from aas_ros.io.mission_file import read_mission
    from aas_ros.settings import update

    settings = read_mission(options["mission"])
    names = [target.name for target in settings.targets]
    name = options["name"] if options["name"] in names else names[0] if len(names) == 1 else UNNAMED
    if len(names) > 1 and name not in names and (needs_limit or options["value"]):
        raise InputError(f"{options['mission']} has the targets {', '.join(names)}; pick one with --name")
    if None not in (options["above"], options["below"]) or (needs_limit and not (names or _has_limit(options))):
        raise InputError("give one limit: either --above X or --below X")

    changes = {key: options[option] for option, key in _SETTINGS.items() if options.get(option) is not None}
    changes |= {f"{name}.{option}": options[option] for option in _SENSOR if options[option] is not None}
    changes |= {"targets": [name], f"{name}.earlier_file": None}
    if _has_limit(options):
        changes |= {f"{name}.{side}": options[side] for side in ("above", "below")}
    elif name not in names:  # a stand-in, where no verdict is asked for
        changes[f"{name}.above"] = sum(options["valid_range"] or (0, 0)) / 2
    if options["hint"]:
        changes[f"{name}.hints"] = list(options["hint"])
    if options["keep_zeros"]:
        changes[f"{name}.zero_is_offline"] = False
    if options["area"] and not options["area_name"]:
        changes["area.name"] = None
    return update(replace(settings, targets=tuple(t for t in settings.targets if t.name == name)), changes)


def _site(survey: Survey, settings: Settings) -> Site:
    """The site that the settings name or, without an outline, the water around the survey."""
    import shapely

    from aas_ros.io.areas.outlines import read_regions
    from aas_ros.runtime.loading import load_site
    from aas_ros.survey.coverage import water_around

    if settings.area.file:
        return load_site(settings)
    if settings.area.regions:
        return load_site(settings, shapely.union_all([water_around(survey), *read_regions(settings.area.regions)[1]]))
    survey.notes.append("No outline was given, so the area is the water around the readings. It may take in some land.")
    return load_site(settings, water_around(survey))


def _has_limit(options: dict[str, Any]) -> bool:
    return options["above"] is not None or options["below"] is not None


def _read(path: Path, settings: Settings, options: dict[str, Any]) -> Survey:
    from aas_ros.io.bags import is_bag, read_bag
    from aas_ros.io.surveys import ReadOptions, read_survey
    from aas_ros.io.tables.table import read_table

    target, boat, value = settings.targets[0], settings.boats[0], options["value"]
    names = [field.name for field in fields(ReadOptions)]
    read_options = ReadOptions(**{name: options[name] for name in names if options.get(name) is not None})
    if not abs(read_options.clock_offset) < 4e9:
        raise InputError(f"--clock-offset must be a number of seconds, not {read_options.clock_offset:g}")
    if options["immersion_above"] is not None and not read_options.immersion:
        raise InputError("--immersion-above needs --immersion, to say which column it is about")
    if not is_bag(path):
        if value is None and target.name == UNNAMED:
            table = read_table(path, read_options.sheet)
            raise InputError(f"name the readings with --value; {path} has {table.listing(range(len(table.names)))}")
        return read_survey(path, value or target.column or target.earlier_column or target.name, read_options)
    if boat.immersion_topic and not read_options.immersion:
        channel = _channel(boat.immersion_topic, boat.immersion_field, boat.immersion_code)
        read_options = replace(read_options, immersion=channel, immersion_above=boat.immersion_above)
    read_options = replace(read_options, position_topic=read_options.position_topic or boat.position_topic)
    if value is None:
        value = "--value" if target.name == UNNAMED else _channel(target.topic, target.field, target.code)
    return read_bag(path, value, read_options, target.code_field)


def _channel(topic: str, field: str, code: int | None) -> str:
    return f"{topic}:{field}:{'' if code is None else code}"


def _study_log(path: Path, options: dict[str, Any]) -> Study:
    from aas_ros.io.log import replay
    from aas_ros.mission.estimator import Estimator
    from aas_ros.mission.site import Site
    from aas_ros.mission.summary import summarise

    if given := [name for name, value in options.items() if value not in (None, ()) and value is not False]:
        raise InputError(f"{path} is a mission log with settings of its own; leave out --{given[0].replace('_', '-')}")
    header, history = replay(path)
    history.cut_all()
    site = Site(header.area, header.settings)
    estimator = Estimator(header.settings, site)
    return Study(header.settings, site, summarise(history, site, estimator, header.simulated), None, estimator)
