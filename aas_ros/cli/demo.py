"""`aas demo`: the real nodes on a simulated lake."""

import sys
from pathlib import Path
from typing import Any

import click

from aas_ros.cli.options import FILE, check_out, out_options
from aas_ros.report.folder import REPORT_FILES, written_aside

LOG = "mission.jsonl"


@click.command("demo")
@click.argument("mission", type=FILE, required=False)
@click.option("--boats", type=int, metavar="N", help="Search with N copies of the mission's first boat.")
@out_options
def command(mission: Path | None, boats: int | None, out: Path, overwrite: bool) -> None:
    """Run the ROS 2 nodes on a simulated lake.

    These are the nodes of the launch file, as real processes. RViz and `ros2 topic` can watch them from this computer.
    It prints the address of a live page for a browser.

    \b
    Examples:
      aas demo --out results/demo
      aas demo mission.yaml --boats 3 --out results/fleet
    """
    from aas_ros.ros.launching.installation import require_ros

    require_ros()

    import shutil
    from tempfile import TemporaryDirectory

    from tqdm import tqdm

    from aas_ros.io.mission_file import read_mission
    from aas_ros.report.results import answer
    from aas_ros.ros.launching.demo import run_demo
    from aas_ros.ros.launching.description import describe_nodes
    from aas_ros.ros.outputs.reports import write_report
    from aas_ros.sim.world import World

    nodes, world = describe_nodes(mission, True, boats), World(read_mission(mission))
    check_out(out, overwrite, (*REPORT_FILES, LOG))
    click.echo(f"Starting {len(nodes)} ROS 2 nodes on a simulated lake of {len(world.site.regions)} regions.")
    budget = max(boat.endurance_minutes for boat in world.settings.boats)
    layout = "{n:3.0f} of {total:.0f} boat minutes |{bar:20}| {desc}"
    with TemporaryDirectory(prefix="aas_demo_") as scratch:
        interval = 0.2 if sys.stderr.isatty() else 5.0
        with tqdm(total=budget, bar_format=layout, mininterval=interval, miniters=0) as bar:
            log = run_demo(nodes, Path(scratch), lambda status: _show(bar, status), lambda line: _say(bar, line))
        with written_aside(out) as folder:
            outcome = write_report(Path(shutil.copy(log, folder / LOG)), folder, world)
    click.echo(answer(outcome))
    click.echo(f"Map: {out / 'map.png'}\nReport: {out / 'report.html'}")


def _say(bar: Any, line: str) -> None:
    with bar.external_write_mode():
        click.echo(line)


def _show(bar: Any, status: Any) -> None:
    counts = f"{status.flagged} flagged, {status.clear} clear, {status.undecided} undecided"
    held = status.state in ("holding", "suspended")
    bar.set_description_str(f"{status.state}: {status.reason if held else counts}", refresh=False)
    bar.update(min(status.minutes, bar.total) - bar.n)
