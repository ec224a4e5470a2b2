"""`aas plan`: the next places to sample, as waypoint files."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aas_ros.cli.options import FILE, check_out, out_options
from aas_ros.cli.survey import READINGS, Study, protect_inputs, read_settings, study, survey_options
from aas_ros.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np


@click.command("plan")
@click.argument("readings", type=READINGS, required=False)
@out_options
@click.option(
    "--count", type=click.IntRange(1, 200), default=10, metavar="N", show_default=True, help="Number of stops."
)
@click.option(
    "--design",
    type=click.Choice(["mi", "a", "d", "e"], case_sensitive=False),
    is_flag=False,
    flag_value="mi",
    help="Place stations that map the whole lake, whatever the limit: by mutual information (the default), "
    "or A-, D- or E-optimal.",
)
@click.option("--start", metavar="LAT,LON", help="Where the boat sets out and returns.  [default: as in READINGS]")
@click.option(
    "--hold", type=click.FloatRange(0, 3600), default=60, metavar="S", show_default=True, help="Seconds at each stop."
)
@click.option("--speed", type=float, metavar="M/S", help="Cruising speed.  [default: 1]")
@click.option("--shore-margin", type=float, metavar="M", help="Distance kept from land.  [default: 5]")
@click.option("--keep-out", type=FILE, help="Polygons that the route must not enter.")
@survey_options
def command(
    readings: Path | None,
    out: Path,
    overwrite: bool,
    count: int,
    design: str | None,
    start: str | None,
    hold: float,
    **options: Any,
) -> None:
    """Plan the next stops, as waypoint files.

    The stops are those most likely to add flags to READINGS (a table, a ROS 2 bag or a mission log), in travel order,
    with every leg on the water. Without READINGS they are a pilot survey. The files are for QGroundControl, Mission
    Planner and GPS units.

    \b
    Examples:
      aas plan --area lake.kml --count 20 --start 46.2523,-89.5035 --out pilot
      aas plan morning.csv --value oxygen --below 5 --area lake.kml --out next
      aas plan june.csv --value oxygen --area lake.kml --design mi --out buoys
    """
    from aas_ros.core.routes import path_length
    from aas_ros.io import waypoints
    from aas_ros.io.log import is_log
    from aas_ros.report.findings import distance
    from aas_ros.report.picture import route_picture
    from aas_ros.survey.stations import plan_round

    if not (readings and is_log(readings)) and not read_settings(options, needs_limit=False).area.file:
        raise InputError("a route must know where the land is: give the outline of the water with --area")
    protect_inputs(out, *options.values())
    check_out(out, overwrite)
    known = study(readings, options, needs_limit=design is None) if readings else _nothing_known(options)
    settings, site, outcome, _, estimator = known
    origin = _start(start, known)
    searches = estimator.searches
    tour = plan_round(site, searches, count, design or (None if readings else "a"), origin, settings.area.approach)

    route, speed, length = tour.waypoints(site, hold), settings.boats[0].speed, path_length(tour.points)
    minutes = (length / speed + hold * count) / 60
    summary = f"{count} stop{'s' * (count > 1)}, {distance(length)}: about {minutes:,.0f} min at {speed:g} m/s."
    for name, text in {
        "route.plan": waypoints.qgroundcontrol_plan(route, speed),
        "route.waypoints": waypoints.ardupilot_waypoints(route),
        "route.gpx": waypoints.gpx_route(route),
    }.items():
        (out / name).write_text(text, encoding="utf-8")
    picture = route_picture(replace(outcome, tracks={"route": tour.points}), tour.points[tour.stops], summary)
    (out / "route.png").write_bytes(picture)
    for point in route:
        if point.is_stop:
            click.echo(f"{point.name:<9}{point.latitude:11.6f},{point.longitude:12.6f}")
    click.echo(
        f"{summary}\nBring the boat to {route[0].latitude:.6f}, {route[0].longitude:.6f} before starting: "
        f"an autopilot drives straight there.\nFiles: {out / 'route'}.plan, .waypoints, .gpx and .png"
    )


def _nothing_known(options: dict[str, Any]) -> Study:
    from aas_ros.mission.estimator import Estimator
    from aas_ros.mission.history import History
    from aas_ros.mission.summary import summarise
    from aas_ros.runtime.loading import load_site

    settings = read_settings(options, needs_limit=False)
    site = load_site(settings)
    estimator = Estimator(settings, site)
    return Study(settings, site, summarise(History.new(settings, site), site, estimator, False), None, estimator)


def _start(text: str | None, known: Study) -> np.ndarray | None:
    import numpy as np

    from aas_ros.io.tables.numbers import parse_pairs

    if text is None:
        return next((track[0] for track in known.outcome.tracks.values()), None)
    ((latitude,), (longitude,)) = parse_pairs([text])
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise InputError(f"--start must be a latitude and a longitude, as in 46.2523,-89.5035, not {text!r}")
    return np.array(known.site.frame.to_local(latitude, longitude))
