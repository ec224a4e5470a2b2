"""`aas simulate`: a whole mission in one process, with no ROS."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aas_ros.cli.options import FILE, check_out, out_options
from aas_ros.core.errors import InputError
from aas_ros.report.folder import REHEARSAL_FILES, REPORT_FILES

if TYPE_CHECKING:
    from aas_ros.settings import Settings
    from aas_ros.sim.world import World

RUNS = 20
PLACE = {  # the parameter that each option overrides
    "area": "area.file",
    "area_name": "area.name",
    "regions": "area.regions",
    "keep_out": "area.keep_out",
    "field": "sim.field_file",
}
REST = {
    "cell": "area.cell",
    "shore_margin": "area.shore_margin",
    "minutes": "boat.endurance_minutes",
    "speed": "boat.speed",
    "confidence": "confidence",
    "policy": "policy",
    "sampling": "sampling",
    "field_kind": "sim.field_kind",
}


@click.command("simulate")
@click.argument("mission", type=FILE, required=False)
@click.option("--area", type=FILE, help="Outline of the water, in latitude and longitude.  [default: a made-up lake]")
@click.option("--area-name", metavar="NAME", help="Which polygon is the water, where the file has several.")
@click.option("--cell", type=float, metavar="M", help="Side of a region.  [default: about 100 regions]")
@click.option("--regions", type=FILE, help="Named polygons to judge in place of the grid.")
@click.option("--keep-out", type=FILE, help="Polygons that the boat must not enter.")
@click.option("--shore-margin", type=float, metavar="M", help="Distance kept from land.")
@click.option("--minutes", type=float, metavar="N", help="The boat's endurance.")
@click.option("--speed", type=float, metavar="M/S", help="The boat's speed.")
@click.option("--boats", type=int, metavar="N", help="Search with N copies of the mission's first boat.")
@click.option("--above", type=float, metavar="X", help="Flag regions whose mean is above X (first target).")
@click.option("--below", type=float, metavar="X", help="Flag regions whose mean is below X. With --above: outside.")
@click.option("--confidence", type=float, metavar="P", help="Probability needed for a verdict.")
@click.option("--policy", metavar="NAME", help="Rule that picks goals, such as auto, aas, lse or lawnmower.")
@click.option("--sampling", metavar="under_way|stop", help="Read all the time, or only at stops.")
@click.option("--field", type=FILE, help="Measured field (x,y,value on a grid) in place of a random one.")
@click.option("--field-kind", metavar="KIND", help="Random field: smooth, rough, skewed or drifting.")
@click.option("--seed", type=click.IntRange(0, 2**32), metavar="N", help="Seed of the field, noise and policy.")
@click.option("--compare", is_flag=True, help="Rehearse over many seeds, against a lawnmower and the paper's rule.")
@click.option("--runs", type=click.IntRange(1, 10_000), metavar="N", help=f"Seeds to compare.  [default: {RUNS}]")
@out_options
def command(mission: Path | None, compare: bool, runs: int | None, out: Path, overwrite: bool, **options: Any) -> None:
    """Run a mission on simulated water, without ROS.

    Options override the MISSION file. Its link and its log are never touched, so the real file is safe to use.

    \b
    Examples:
      aas simulate --out results/first
      aas simulate --area lake.geojson --cell 50 --minutes 90 --out results/lake
      aas simulate mission.yaml --compare --out results/rehearsal
    """
    from aas_ros.sim.world import World

    if runs and not compare:
        raise InputError("--runs needs --compare")
    settings = _settings(mission, options)
    check_out(out, overwrite, REHEARSAL_FILES if compare else REPORT_FILES)
    world = World(settings)
    if compare:
        _compare(settings, runs or RUNS, out)
    else:
        _simulate(world, out)


def _settings(mission: Path | None, options: dict[str, Any]) -> Settings:
    from aas_ros.io.mission_file import read_mission
    from aas_ros.settings import update, with_boats
    from aas_ros.sim.world import for_simulation

    def given(names: dict[str, str]) -> dict[str, Any]:
        return {name: options[option] for option, name in names.items() if options[option] is not None}

    settings = read_mission(mission)
    changes: dict[str, Any] = {"area.name": None} if options["area"] else {}
    changes |= given(PLACE)
    if options["above"] is not None or options["below"] is not None:
        names = [target.name for target in settings.targets] or ["reading"]
        changes |= {"targets": names, **{f"{names[0]}.{side}": options[side] for side in ("above", "below")}}
    settings = for_simulation(update(settings, changes))  # the demo's defaults come before the other options
    settings = update(settings, given(REST) | given({"seed": "seed"}) | given({"seed": "sim.seed"}))
    return settings if options["boats"] is None else with_boats(settings, options["boats"])


def _simulate(world: World, out: Path) -> None:
    from tqdm import tqdm

    from aas_ros.report.results import answer, write_results
    from aas_ros.sim.run import Simulation

    simulation = Simulation(world)
    budget = max(boat.endurance_minutes * (1 - boat.reserve) for boat in world.settings.boats)
    with tqdm(desc="Boat minutes", total=round(budget), unit="min", leave=False, disable=None) as bar:
        outcome = simulation.run(bar.update)
    page = write_results(outcome, out)
    click.echo(f"Ended after {outcome.minutes:.0f} minutes and {outcome.distance:,.0f} m: {outcome.ending}.")
    click.echo(f"{answer(outcome)}\nReport: {page}")


def _compare(settings: Settings, runs: int, out: Path) -> None:
    from tqdm import tqdm

    from aas_ros.report.compare import comparison_table, write_comparison
    from aas_ros.sim.compare import rehearse_all, strategies
    from aas_ros.sim.run import Average

    contenders = strategies(settings)
    results = rehearse_all(contenders, range(settings.sim.seed, settings.sim.seed + runs))
    curves = list(tqdm(results, "Missions", runs * len(contenders), leave=False, disable=None))
    averages = {name: Average.of([curve for owner, curve in curves if owner == name]) for name in contenders}
    picture = write_comparison(averages, runs, out)
    click.echo(f"{comparison_table(averages)}\nPlot: {picture}")
