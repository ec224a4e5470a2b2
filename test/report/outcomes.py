"""Outcomes to report on, from a real search with a fixed model."""

import numpy as np
import shapely

from aas_ros import AreaSearch, Model, Regions
from aas_ros.mission.outcome import Outcome, Progress, TargetOutcome
from aas_ros.mission.sensors.cleaning import SPIKE
from aas_ros.mission.summary import estimate_of
from aas_ros.report.findings import Heading, Source, findings
from aas_ros.report.results import write_folder
from test.io.samples import FRAME, LAKE, START, oxygen

NAMES = ["<script>document.title='run'</script>", "=1+1", '"><img src=x onerror=alert(1)>', "@a|b & $\\frac$"]
POINTS = np.mgrid[5:200:19, 5:120:22].reshape(2, -1).T.astype(float)


def target(regions, name="oxygen", unit="mg/L", points=POINTS, **limit):
    search = AreaSearch(regions, model=Model("se", 45, 2, 0.05, 8), **(limit or {"below": 6}))
    times, values = START.timestamp() + 10 * np.arange(len(points)), oxygen(*points.T)
    if len(points):
        search.tell(points, values, time=times)
    flagged, clear = int(search.flagged.sum()), int(search.clear.sum())
    progress = [Progress(0, 0, 0, 0, len(regions)), Progress(11, 66, flagged, clear, len(regions) - flagged - clear)]
    spikes = np.array([[START.timestamp() + 10 * n + 5, 50, 60, 40 + n] for n in (20, 21, 50)])
    readings, doubtful = np.column_stack([times, points, values]), np.zeros(len(points), bool)
    estimate = estimate_of(search, LAKE, named=not regions.names[0].isdigit())
    return TargetOutcome(name, unit, estimate, readings, points, doubtful, {SPIKE: spikes}, progress)


def on_a_grid(cell=40):
    regions = Regions.grid(LAKE, cell)
    return Outcome(FRAME, LAKE, regions, [target(regions)], {"boat": POINTS}, minutes=11, distance=1500)


def with_awkward_names():
    regions = Regions.polygons([shapely.box(50 * n, 60, 50 * n + 50, 120) for n in range(4)], NAMES)
    awkward = target(regions, name=NAMES[0] + NAMES[3], unit=NAMES[2])
    return Outcome(FRAME, LAKE, regions, [awkward], {NAMES[0]: POINTS}, ending=NAMES[2], named=True)


def write_with_text(outcome, folder, text):
    """With `text` wherever a user's own words can stand."""
    outcome.targets[0].warnings.append(text)
    return write_folder(findings(outcome, Source((text,), (text,))), folder, Heading(text, text, text))
