"""`aas plan`: the next places to sample, as waypoint files."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aas_ros.cli.options import FILE, check_out, out_options
from aas_ros.cli.survey import READINGS, Study, read_settings, study, survey_options
from aas_ros.core.errors import InputError, number

if TYPE_CHECKING:
    import numpy as np

    from aas_ros.settings import BoatSettings

FILES = ("route.plan", "route.waypoints", "route.gpx", "route.png")
USUAL_STOPS, USUAL_HOLD = 10, 60.0


@click.command("plan")
@click.argument("readings", type=READINGS, required=False)
@out_options
@click.option(
    "--minutes",
    type=click.FloatRange(1, 10_080),
    metavar="N",
    help="The time there is. Alone, it gives a route that reads under way; with --count or --hold, stops that fit.",
)
@click.option(
    "--count", type=click.IntRange(1, 200), metavar="N", help="Number of stops.  [default: up to 10 that fit a battery]"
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
@click.option("--hold", type=click.FloatRange(0, 3600), metavar="S", help="Seconds at each stop.  [default: 60]")
@click.option("--speed", type=float, metavar="M/S", help="Cruising speed.  [default: 1]")
@click.option("--shore-margin", type=float, metavar="M", help="Distance kept from land.  [default: 5]")
@click.option("--keep-out", type=FILE, help="Polygons that the route must not enter.")
@survey_options
def command(
    readings: Path | None,
    out: Path,
    overwrite: bool,
    minutes: float | None,
    count: int | None,
    design: str | None,
    start: str | None,
    hold: float | None,
    **options: Any,
) -> None:
    """Plan the next route or stops, as waypoint files.

    They are those most likely to add flags to READINGS (a table, a ROS 2 bag or a mission log), with every leg on
    the water. Without READINGS they are a pilot survey. The files are for QGroundControl, Mission Planner and GPS
    units.

    \b
    Examples:
      aas plan morning.csv --value oxygen --below 5 --area lake.kml --minutes 45 --out next
      aas plan --area lake.kml --count 20 --start 46.2523,-89.5035 --out pilot
      aas plan june.csv --value oxygen --area lake.kml --design mi --out buoys
    """
    from aas_ros.core.routes import path_length
    from aas_ros.io import waypoints
    from aas_ros.io.log import is_log
    from aas_ros.report.findings import Findings
    from aas_ros.report.folder import written_aside
    from aas_ros.report.route import route_picture
    from aas_ros.report.words import distance
    from aas_ros.survey.stations import RoundPlanner

    if not (readings and is_log(readings)) and not read_settings(options, needs_limit=False).area.file:
        raise InputError("a route must know where the land is: give the outline of the water with --area")
    if design and minutes:
        raise InputError("--design spreads its stations over the whole lake, however long that takes; drop --minutes")
    check_out(out, overwrite, FILES)
    known = study(readings, options, needs_limit=design is None) if readings else _nothing_known(options)
    site, boat = known.site, known.settings.boats[0]
    seconds = _seconds(boat, minutes)
    planner = RoundPlanner(
        site, known.estimator.searches, boat.speed, _start(start, known), known.settings.area.approach
    )
    under_way = minutes and count is None and hold is None
    hold = USUAL_HOLD if hold is None else number("--hold", hold)
    if under_way:
        tour = planner.under_way(seconds)
    else:
        limit = math.inf if (count or design) and not minutes else seconds
        tour = planner.stops(count or USUAL_STOPS, design or (None if readings else "a"), hold, limit)

    route, length, stops = tour.waypoints(site, hold), path_length(tour.points), len(tour.stops)
    taken = length / boat.speed + hold * stops
    summary = f"{stops} stop{'s' * (stops > 1)}" if stops else f"Read under way, {len(route)} waypoints"
    summary += f", {distance(length)}: about {taken / 60:,.0f} min at {boat.speed:g} m/s."
    results = [Findings(known.outcome, target, known.source) for target in known.outcome.targets]
    with written_aside(out) as folder:
        (folder / "route.plan").write_text(waypoints.qgroundcontrol_plan(route, boat.speed), encoding="utf-8")
        (folder / "route.waypoints").write_text(waypoints.ardupilot_waypoints(route), encoding="utf-8")
        (folder / "route.gpx").write_text(waypoints.gpx_route(route), encoding="utf-8")
        (folder / "route.png").write_bytes(route_picture(results, tour.points, tour.points[tour.stops], summary))
    for point in route:
        if point.is_stop:
            click.echo(f"{point.name:<9}{point.latitude:11.6f},{point.longitude:12.6f}")
    if taken > seconds + 1:
        click.echo(f"Note: one battery allows {seconds / 60:,.0f} min; --minutes N fits a round to it.", err=True)
    click.echo(
        f"{summary}\nBring the boat to {route[0].latitude:.6f}, {route[0].longitude:.6f} before starting: "
        f"an autopilot drives straight there.\nFiles: {out / 'route'}.plan, .waypoints, .gpx and .png"
    )


def _seconds(boat: BoatSettings, minutes: float | None) -> float:
    """The time that a round may take: `minutes`, or else the boat's endurance, less its reserve."""
    endurance = min(60 * boat.endurance_minutes, (boat.endurance_metres or math.inf) / boat.speed)
    return (endurance if minutes is None else 60 * number("--minutes", minutes)) * (1 - boat.reserve)


def _nothing_known(options: dict[str, Any]) -> Study:
    from aas_ros.mission.estimator import Estimator
    from aas_ros.mission.history import History
    from aas_ros.mission.summary import summarise
    from aas_ros.report.findings import Source
    from aas_ros.runtime.loading import load_site

    settings = read_settings(options, needs_limit=False)
    site = load_site(settings)
    estimator = Estimator(settings, site)
    outcome = summarise(History.new(settings, site), site, estimator, simulated=False, detailed=False)
    return Study(settings, site, outcome, Source(()), estimator)


def _start(text: str | None, known: Study) -> np.ndarray | None:
    import numpy as np

    from aas_ros.io.tables.numbers import parse_pairs

    if text is None:
        return next((track[0] for track in known.outcome.tracks.values()), None)
    ((latitude,), (longitude,)) = parse_pairs([text])
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise InputError(f"--start must be a latitude and a longitude, as in 46.2523,-89.5035, not {text!r}")
    return np.array(known.site.frame.to_local(latitude, longitude))
