"""A mission fed from a recording, in a process that is about to be killed."""

from dataclasses import replace

from aas_ros.mission.events import Control, Operator, Tick
from aas_ros.mission.site import Site
from aas_ros.runtime.runner import Runner


def play(settings, area, log_dir, recording, report):
    """Resume, then play what the log lacks. `report` gets the readings counted and, after resuming, the verdicts."""
    runner = Runner.open(replace(settings, log_dir=log_dir), Site(area, settings), send=lambda command: None)
    times = runner.mission.history.readings("oxygen")[:, 0]
    now = times[-1] if len(times) else 0.0
    runner.handle(Tick(max(now, runner.mission.history.last_time)))
    report((runner.status().readings, runner.mission.verdicts["oxygen"]))
    runner.handle(Control(now, "boat", False, "played back", driven=True))
    runner.handle(Operator(now, "start"))
    last_tick = runner.mission.history.last_time
    for event in recording:
        if event.time > (last_tick if isinstance(event, Tick) else now):
            runner.handle(event)
            if isinstance(event, Tick):
                report((runner.status().readings, None))
    return runner


def play_until_killed(settings, area, log_dir, recording, pipe):
    def report(message):
        pipe.send(message)
        pipe.recv()  # keeps the parent within one tick of us, so that its kills spread over the whole mission

    play(settings, area, log_dir, recording, report)
