"""The results of `aas simulate --compare`: recall against minutes, for each way of surveying."""

import csv
import json
import math
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from aas_ros.report import palette
from aas_ros.report.folder import written_aside
from aas_ros.sim.run import Average

RECALLS = (0.5, 0.8)
STYLES = (
    (palette.FLAGGED, "-"),
    (palette.TRACK, "--"),
    (palette.HOME, "-."),
    (palette.GOAL, ":"),
    (palette.SHORE, "-"),
)


def write_comparison(averages: dict[str, Average], runs: int, out: Path) -> Path:
    """Write compare.csv, compare.json and compare.png, and return the picture's path."""
    with written_aside(out) as folder:
        with (folder / "compare.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["strategy", "minutes", *Average._fields])
            for name, average in averages.items():
                writer.writerows(
                    [name, minute, *row] for minute, row in enumerate(np.transpose(average).round(4).tolist())
                )
        summary = {"runs": runs, "strategies": {name: _figures(average) for name, average in averages.items()}}
        (folder / "compare.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
        _plot(averages, runs).savefig(folder / "compare.png")
    return out / "compare.png"


def comparison_table(averages: dict[str, Average]) -> str:
    rows = [["", *(f"Minutes to {recall:.0%}" for recall in RECALLS), "Final recall", "Wrong flags"]]
    for name, average in averages.items():
        minutes = [f"{m:.0f}" if math.isfinite(m) else "not reached" for m in map(average.minutes_to, RECALLS)]
        rows.append([name, *minutes, f"{average.recall[-1]:.0%}", f"{average.wrong_share[-1]:.0%}"])
    return "\n".join(f"{row[0]:<18}" + "".join(f"{cell:>16}" for cell in row[1:]) for row in rows)


def _figures(average: Average) -> dict[str, float | None]:
    minutes = {f"minutes_to_{round(100 * recall)}_percent": average.minutes_to(recall) for recall in RECALLS}
    figures = {**minutes, "recall": average.recall[-1], "wrong_share": average.wrong_share[-1]}
    return {name: round(float(value), 4) if math.isfinite(value) else None for name, value in figures.items()}


def _plot(averages: dict[str, Average], runs: int) -> Figure:
    figure = Figure((8, 5), dpi=150, layout="constrained")
    axes = figure.subplots()
    for (name, average), (colour, dashes) in zip(averages.items(), cycle(STYLES)):
        minutes, (recall, error, wrong) = np.arange(len(average.recall)), average
        axes.plot(minutes, recall, dashes, color=colour, linewidth=2, label=f"{name} ({wrong[-1]:.0%} of flags wrong)")
        axes.fill_between(minutes, recall - error, recall + error, color=colour, alpha=0.15, linewidth=0)
    axes.set(xlabel="Minutes on the water", ylabel="Regions past the limit that are flagged", ylim=(0, 1.02))
    axes.set_title(f"Mean of {runs} simulated missions each, with its standard error", loc="left")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.margins(x=0)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="best", frameon=False)
    return figure
