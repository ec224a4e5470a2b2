"""How long does the report of six quantities of 10,000 readings take, and how large is its page?"""

import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

from aas_ros.benchmarks.areas import FRAME, LAKE, LENGTH_SCALE, lanes
from aas_ros.benchmarks.common import Figure, Options
from aas_ros.sim.fields import random_field

READINGS = 10_000
QUANTITIES = {  # the column's heading: the kind of field, its median and spread, and the limits
    "oxygen (mg/L)": ("smooth", 6.4, 1.2, "--below 5"),
    "pH": ("smooth", 8.2, 0.5, "--below 6.5 --above 9"),
    "chlorophyll (µg/L)": ("skewed", 18, 9, "--above 30"),
    "turbidity (FNU)": ("skewed", 9, 3, "--above 25"),
    "temperature (°C)": ("smooth", 24, 1, "--above 28"),
    "nitrate (mg/L)": ("rough", 7, 1.5, "--above 10"),
}


def run(options: Options) -> list[Figure]:
    """Time the whole command, as a user runs it."""
    questions = write_survey(options.out / "six.csv", options.seed, READINGS // 20 if options.quick else READINGS)
    questions = questions[:4] if options.quick else questions  # the first quantity
    command = ["analyse", options.out / "six.csv", *questions, "--out", options.out / "six", "--overwrite"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "aas_ros.cli", *map(str, command)], check=True, capture_output=True)
    return [
        Figure("processor time", sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, "s"),
        Figure("size of the page", (options.out / "six" / "report.html").stat().st_size / 1e6, "MB"),
    ]


def write_survey(path: Path, seed: int, count: int) -> list[str]:
    """Write a made-up survey at one reading per second, and return the options that ask about it."""
    rng, track = np.random.default_rng(seed), lanes(LAKE, 30, 20, 0.1)
    x, y = track[np.linspace(0, len(track) - 1, count).astype(int)].T
    columns, questions = [1_783_000_000 + np.arange(count), *FRAME.to_degrees(x, y)], []
    for heading, (kind, median, spread, limits) in QUANTITIES.items():
        field = random_field(LAKE, kind, LENGTH_SCALE, spread, (0.5, median), rng)
        columns.append(field(x, y) + 0.03 * spread * rng.standard_normal(count))
        questions += ["--value", heading, *limits.split()]
    header, formats = ",".join(["time", "lat", "lon", *QUANTITIES]), ["%d", "%.7f", "%.7f"] + ["%.3f"] * len(QUANTITIES)
    np.savetxt(path, np.transpose(columns), formats, ",", header=header, comments="", encoding="utf-8")
    return questions
