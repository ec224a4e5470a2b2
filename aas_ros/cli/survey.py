"""What `analyse`, `compare`, `plan` and `fit` share: the options for a survey, and the way to its verdicts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from aas_ros.cli.options import FILE, F
from aas_ros.cli.quantities import PER_QUANTITY, Quantity, choose_targets
from aas_ros.core.errors import InputError

if TYPE_CHECKING:
    from aas_ros.mission.estimator import Estimator
    from aas_ros.mission.outcome import Outcome
    from aas_ros.mission.site import Site
    from aas_ros.report.findings import Source
    from aas_ros.runtime.logged import LoggedSurvey
    from aas_ros.settings import Settings

READINGS = click.Path(exists=True, path_type=Path)  # a bag and a log may be folders


def _option(names: str, metavar: str | None, text: str, **more: Any) -> Callable:
    flags = names.split()
    more.setdefault("multiple", flags[0][2:].replace("-", "_") in PER_QUANTITY)
    return click.option(*flags, metavar=metavar, help=text, **more)


_OPTIONS = [
    _option(
        "--value", "COLUMN", "The readings: a column's name or number. In a bag: TOPIC[:FIELD[:CODE]]. Repeatable."
    ),
    _option("--above", "X", "Flag regions whose mean is above X.", type=float),
    _option("--below", "X", "Flag regions whose mean is below X. With --above: those outside the range.", type=float),
    _option("--confidence", "P", "Probability needed for a verdict.  [default: 0.9]", type=float),
    _option(
        "--area", None, "Outline of the water: GeoJSON, KML, KMZ, Shapefile, GeoPackage, .plan or .poly.", type=FILE
    ),
    _option("--area-name", "NAME", "Which polygon is the water, where the file has several."),
    _option("--cell", "M", "Side of a region.  [default: about 100 regions]", type=float),
    _option("--regions", None, "Named polygons to judge in place of the grid.", type=FILE),
    _option("--mission", None, "Take the area, targets, sensors and models from a mission file.", type=FILE),
    _option("--name", "TEXT", "What to call the quantity. With --mission: which of its targets."),
    _option("--unit", "TEXT", "Its unit.  [default: from the column's heading]"),
    _option("--latitude --lat", "COLUMN", "Latitude or northing (in the track, if there is one)."),
    _option("--longitude --lon", "COLUMN", "Longitude or easting."),
    _option("--crs", "CODE", "Their coordinate system if not degrees, such as EPSG:32616."),
    _option("--time", "COLUMN", "Time, with or without the date."),
    _option("--date", "COLUMN", "Date, where it stands apart."),
    _option("--date-order", None, "How to read 01/02/2024.", type=click.Choice(["dmy", "mdy", "ymd"], False)),
    _option("--timezone", "ZONE", "Zone of times that state none, such as America/New_York or UTC-4."),
    _option("--from", "TIME", "Leave out earlier readings: 14:30, or '2024-06-13 14:30'."),
    _option("--until", "TIME", "Leave out later readings."),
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
    _option("--depth-band", "TOP BOTTOM", "Use only readings between these depths, in metres.", type=(float, float)),
    _option("--immersion", "COLUMN", "What shows that the sonde is in water, or 'none'.  [default: conductivity]"),
    _option("--immersion-above", "X", "It is in water while --immersion is above X.  [default: 0.05]", type=float),
    _option("--response-time", "S", "Time constant of the probe (T63).  [default: learned]", type=float),
    _option("--delay", "S", "Time that water takes to reach the probe.  [default: learned]", type=float),
    _option("--accuracy", "X", "Standard deviation of an offset shared by all readings.", type=float),
    _option("--valid-range", "LOW HIGH", "Reject readings outside this range.", type=(float, float)),
    _option(
        "--hint",
        "FILE[:COLUMN]",
        "An earlier map of anything related: a GeoTIFF, a table or a mission log. Repeatable.",
        type=click.Path(path_type=Path),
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


class Study(NamedTuple):
    """One survey, judged."""

    settings: Settings
    site: Site
    outcome: Outcome
    source: Source
    estimator: Estimator


def survey_options(command: F) -> F:
    """Add the options that `study` takes."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def study(path: Path, options: dict[str, Any], needs_limit: bool = True) -> Study:
    """Read a table, a bag or a mission log, and judge it."""
    return studies([[path]], options, needs_limit)[0]


def studies(groups: Sequence[Sequence[Path]], options: dict[str, Any], needs_limit: bool = True) -> list[Study]:
    """Judge each group of files as one survey, all on the same regions, and print how they were read.

    A lone mission log is replayed just as its mission saw it. With other files, the last log stands in for --mission.
    """
    from aas_ros.cli.inputs import named_targets, read_file, source_of
    from aas_ros.cli.window import time_window
    from aas_ros.io.log import is_log
    from aas_ros.runtime.logged import LoggedSurvey
    from aas_ros.runtime.surveying import judge_surveys, survey_site
    from aas_ros.survey.analysis import Selection

    paths = [path for group in groups for path in group]
    if len(paths) == 1 and is_log(paths[0]):
        return [_study_log(paths[0], options)]
    logs = {path: LoggedSurvey(path) for path in paths if is_log(path)}
    model_log = None if options["mission"] else next(reversed(logs.values()), None)
    settings, quantities = _settings(options, needs_limit, model_log)
    wanted = [
        (target.name, given.name, given.value) for target, given in zip(settings.targets, quantities, strict=True)
    ]
    logged_names = {path: [log.target_name(*names) for names in wanted] for path, log in logs.items()}
    read = {  # by file, then by target
        path: list(map(logs[path].surveys, logged_names[path]))
        if path in logs
        else [[survey] for survey in read_file(path, settings, quantities, options)]
        for path in paths
    }

    def by_target(files: Sequence[Path]) -> list[list]:
        return [[survey for path in files for survey in read[path][index]] for index in range(len(quantities))]

    settings = replace(settings, targets=tuple(named_targets(settings.targets, quantities, by_target(paths))))
    every = [[survey for surveys in by_target(group) for survey in surveys] for group in groups]
    sources = [source_of(group, surveys, options["timezone"]) for group, surveys in zip(groups, every, strict=True)]
    selections = [
        Selection(time_window(options["from"], options["until"], surveys, source.zone), options["depth_band"])
        for surveys, source in zip(every, sources, strict=True)
    ]
    if model_log and not options["area"]:
        site = _logged_site(model_log, settings, options)
    else:
        site = survey_site(settings, chain(*every), selections[0] if len(groups) == 1 else Selection())

    results = []
    for group, source, selection in zip(groups, sources, selections, strict=True):
        surveys = {target.name: each for target, each in zip(settings.targets, by_target(group), strict=True)}
        judged = judge_surveys(settings, surveys, selection, site)
        for path in (path for path in group if path in logs):
            logs[path].complete(judged.outcome, logged_names[path])
        source = source._replace(notes=(*source.notes, *judged.notes))
        results.append(Study(settings, site, judged.outcome, source, judged.estimator))
    for note in dict.fromkeys(note for result in results for note in result.source.notes):
        click.echo(f"Note: {note}", err=True)
    return results


def read_settings(options: dict[str, Any], needs_limit: bool) -> Settings:
    """The mission file's settings, overridden by the options."""
    return _settings(options, needs_limit, None)[0]


def _settings(options: dict[str, Any], needs_limit: bool, log: LoggedSurvey | None) -> tuple[Settings, list[Quantity]]:
    from aas_ros.io.mission_file import read_mission
    from aas_ros.settings import update

    changes = {key: options[option] for option, key in _SETTINGS.items() if options.get(option) is not None}
    if options["area"] and not options["area_name"]:
        changes["area.name"] = None
    settings = update(log.settings if log else read_mission(options["mission"]), changes)
    return choose_targets(settings, options, needs_limit)


def _logged_site(log: LoggedSurvey, settings: Settings, options: dict[str, Any]) -> Site:
    """The log's own lake, and its regions unless the options give others."""
    from aas_ros.mission.site import Site
    from aas_ros.runtime.loading import load_site

    area = load_site(replace(settings, area=replace(settings.area, file=None)), log.area.lake).area
    regions = area.regions if options["regions"] or options["cell"] else log.area.regions
    return Site(replace(area, keep_out=log.area.keep_out, regions=regions), settings)


def _study_log(path: Path, options: dict[str, Any]) -> Study:
    from aas_ros.io.log import replay
    from aas_ros.mission.estimator import Estimator
    from aas_ros.mission.site import Site
    from aas_ros.mission.summary import summarise
    from aas_ros.report.findings import Source

    if given := [name for name, value in options.items() if value not in (None, ()) and value is not False]:
        raise InputError(f"{path} is a mission log with settings of its own; leave out --{given[0].replace('_', '-')}")
    header, history = replay(path)
    history.cut_all()
    site = Site(header.area, header.settings)
    estimator = Estimator(header.settings, site)
    outcome = summarise(history, site, estimator, header.simulated)
    return Study(header.settings, site, outcome, Source((path.absolute().name,)), estimator)
