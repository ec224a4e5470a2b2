"""From a recorded survey to its report: a real one, and a million rows."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from aas_ros.benchmarks.common import Figure, Options
from aas_ros.mission.geo import Frame

ROWS, QUICK_ROWS = 1_000_000, 5_000
RATE, SIDE = 10, 1_000  # readings per second, and metres across the lake

# A child's peak memory counts that of its parent at the fork, so a small process starts the command and measures it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if done.returncode:
    sys.exit(done.stderr)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, peak / 1e6)
"""


def run(options: Options) -> list[Figure]:
    """Time `aas analyse` as a whole process, and measure its peak memory on the large file."""
    figures = []
    if options.data and not options.quick:
        survey, limit = options.data / "surveys" / "china_lake_boat.csv", ["--value", "ODO mg/L", "--below", "8.35"]
        seconds = [_analyse(survey, limit, options.out / "china_lake")[0] for _ in options.seeds(5)]
        figures.append(Figure("China Lake survey to a report, median", float(np.median(seconds)), "s"))
    survey = options.out / "million_rows.csv"
    _write_survey(survey, QUICK_ROWS if options.quick else ROWS, np.random.default_rng(options.seed))
    elapsed, megabytes = _analyse(survey, ["--value", "oxygen", "--below", "7"], options.out / "million_rows")
    survey.unlink()
    return [
        *figures,
        Figure("a million rows to a report", elapsed, "s"),
        Figure("a million rows, peak memory", megabytes, "MB"),
    ]


def _analyse(survey: Path, arguments: list[str], out: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole `aas analyse` process."""
    command = [
        sys.executable,
        "-m",
        "aas_ros.cli",
        "analyse",
        str(survey),
        *arguments,
        "--out",
        str(out),
        "--overwrite",
    ]
    measured = subprocess.run([sys.executable, "-c", _MEASURE, *command], check=True, stdout=subprocess.PIPE, text=True)
    seconds, megabytes = map(float, measured.stdout.split())
    return seconds, megabytes


def _write_survey(path: Path, count: int, rng: np.random.Generator) -> None:
    """A boat that criss-crosses a lake at about 1 m/s, logging six columns with ISO times."""
    frame = Frame(46.25, -89.5)
    with path.open("w", encoding="utf-8") as file:
        file.write("time,latitude,longitude,oxygen (mg/L),conductivity (µS/cm),temperature (°C)\n")
        for rows in np.array_split(np.arange(count), 20):
            x, y = (SIDE / 2 * np.sin(rows / RATE / period) for period in (431, 697))
            oxygen = 8 + np.sin(x / 130) + np.cos(y / 170) * np.sin((x + y) / 90) + rng.normal(0, 0.03, len(rows))
            stamps = np.datetime_as_string(np.datetime64("2024-06-13T06:00:00.000") + rows * (1000 // RATE))
            columns = (column.tolist() for column in (stamps, *frame.to_degrees(x, y), oxygen))
            file.writelines(f"{t}Z,{a:.7f},{b:.7f},{v:.3f},108.2,20.25\n" for t, a, b, v in zip(*columns, strict=True))
