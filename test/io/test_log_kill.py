import contextlib
import multiprocessing
import signal
import time

import numpy as np

from aas_ros.io.log import read_outcome
from aas_ros.mission.estimator import Estimator
from aas_ros.mission.events import Pose, Reading, Tick
from aas_ros.mission.history import History
from aas_ros.mission.records import Sample
from test.io.killing import play, play_until_killed
from test.mission.rig import MODEL, Rig, settings

KILLS = 50
FIXED_MODEL = [f"oxygen.model.{name}" for name in MODEL]


def record_a_mission():
    rig, recording = Rig({"oxygen.response_time": 5}), []
    rig.tamper = lambda event: recording.append(event) or [event]
    rig.started(700)
    return rig.site, [event for event in recording if isinstance(event, Pose | Reading | Tick)]


def run_and_kill(context, arguments, readings, delay):
    """Kill a process soon after it has counted `readings`. Return what it found on resuming, and its last count."""
    ours, theirs = context.Pipe()
    process = context.Process(target=play_until_killed, args=(*arguments, theirs))
    process.start()
    theirs.close()
    counted, _ = resumed = ours.recv()
    ours.send(None)
    while counted < readings:
        counted, _ = ours.recv()
        ours.send(None)
    time.sleep(delay)
    process.kill()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    with contextlib.suppress(EOFError, ConnectionResetError):
        counted, _ = ours.recv()
    return resumed, counted


def test_every_counted_reading_survives_sigkill_and_the_verdicts_are_the_same(tmp_path):
    site, recording = record_a_mission()
    learned = settings({"oxygen.response_time": 5, "area.datum": [45, -93]} | dict.fromkeys(FIXED_MODEL))
    unbroken = play(learned, site.area, tmp_path / "unbroken", recording, lambda message: None)
    unbroken.close()
    readings = unbroken.mission.history.readings("oxygen")
    history = History(learned.targets, unbroken.mission.history.segment_length)
    estimator = Estimator(learned, site)

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["aas_ros.runtime.runner"])
    rng, counted = np.random.default_rng(0), 0
    arguments = (learned, site.area, tmp_path / "killed", recording)
    for moment in np.sort(rng.choice(len(readings) - 20, KILLS, replace=False)):
        (found, verdicts), now_counted = run_and_kill(context, arguments, moment, rng.uniform(0, 5e-4))
        assert found >= counted
        for when, x, y, value in readings[history.accepted : found].tolist():
            history.add(Sample(when, "boat", "oxygen", x, y, value))
        search = estimator.update(history.snapshot())["oxygen"]
        np.testing.assert_array_equal(verdicts.verdicts, search.verdicts)
        np.testing.assert_allclose(verdicts.probability, search.probability, atol=1e-6)
        counted = now_counted

    play(*arguments, lambda message: None).close()
    (killed,), (whole,) = (read_outcome(tmp_path / name).targets for name in ("killed", "unbroken"))
    np.testing.assert_array_equal(killed.readings, whole.readings)
    np.testing.assert_array_equal(killed.estimate.verdicts, whole.estimate.verdicts)
    assert set(whole.estimate.verdicts) >= {"flagged", "clear"}
