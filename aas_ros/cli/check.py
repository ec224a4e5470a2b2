"""`aas check`: is the boat ready for this mission?"""

from pathlib import Path

import click

from aas_ros.cli.options import FILE


@click.command("check")
@click.argument("mission", type=FILE)
@click.option("--seconds", type=click.FloatRange(1, 600), default=8, show_default=True, help="Least time to listen.")
@click.option("--namespace", default="", help="The namespace that the search will be launched in.")
def command(mission: Path, seconds: float, namespace: str) -> None:
    """Check at the dock that the boat is ready.

    Listens to the mission's topics and link, and reads an autopilot's parameters and fence. It sends no goal and
    changes nothing. The exit status is 1 if something is wrong.

    \b
    Example:
      aas check mission.yaml
    """
    from aas_ros.io.mission_file import read_mission
    from aas_ros.ros.launching.installation import require_ros

    settings = read_mission(mission)
    require_ros()

    from aas_ros.ros.check.listening import listen

    click.echo(f"Listening for at least {seconds:g} s.", err=True)
    findings = listen(settings, namespace, seconds)
    for ok, text in findings:
        click.echo(f"{click.style('ok     ', 'green') if ok else click.style('PROBLEM', 'red', bold=True)} {text}")
    problems = sum(not finding.ok for finding in findings)
    click.echo(f"Not ready: {problems} to look at." if problems else "Ready.")
    click.get_current_context().exit(1 if problems else 0)
