"""report.html: one file with no outside references. Every text passes through Jinja's escaping."""

from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import shapely

from aas_ros import __version__
from aas_ros.mission.outcome import INTERVAL, Outcome
from aas_ros.report import palette
from aas_ros.report.drawing import Canvas, estimated_field, progress_chart
from aas_ros.report.findings import Findings, Row, Source, distance, percent, surface

OPEN_ROWS, MOST_OPEN_ROWS = 20, 200  # the table shows this many at first, or more to take in every flag
MOST_ROWS = 2_000  # in the table; the map and regions.csv have every region
MOST_LABELS = 300


class Label(NamedTuple):
    x: float
    y: float
    text: str
    verdict: str


def render_page(outcome: Outcome, results: list[Findings], source: Source) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, distance=distance, surface=surface, count="{:,}".format)
    canvas = Canvas(outcome)
    environment.globals.update(palette=palette, canvas=canvas, outcome=outcome, interval=f"{INTERVAL:.0%}")
    tracks = [track for track in outcome.tracks.values() if len(track)]
    return environment.get_template("report.html").render(
        source=source,
        version=__version__,
        lake=canvas.outline(outcome.lake),
        keep_out=canvas.outline(outcome.keep_out) if outcome.keep_out else "",
        shapes=[canvas.outline(shape) for shape in outcome.regions.shapes],
        track=canvas.tracks(tracks),
        starts=[canvas.place(track[0]).round(1) for track in tracks],
        sections=[_section(result, canvas) for result in results],
    )


def _section(result: Findings, canvas: Canvas) -> dict[str, Any]:
    outcome, target, rows = result.outcome, result.target, result.rows
    rank = {"flagged": 0, "undecided": 1, "clear": 2}
    towards = -1 if target.estimate.side == "above" else 1
    order = sorted(
        range(len(rows)),
        key=lambda i: (rank[rows[i].verdict], -min(rows[i].probability, 0.99), towards * (rows[i].mean or 0)),
    )
    return {
        "result": result,
        "target": target,
        "areas": {verdict: sum(row.area_m2 for row in rows if row.verdict == verdict) for verdict in rank},
        "drawn": sorted(range(len(rows)), key=lambda index: -round(rows[index].area_m2)),  # a bay lies over its basin
        "listed": order[:MOST_ROWS],
        "open_rows": min(max(OPEN_ROWS, result.counts["flagged"]), MOST_OPEN_ROWS),
        "ruler": _Ruler([rows[index] for index in order[:MOST_ROWS]], target.estimate.limit),
        "labels": _labels(result, canvas),
        "dots": "" if outcome.tracks else canvas.dots(target.readings[:, 1:3]),
        "field": estimated_field(outcome, target, canvas),
        "chart": progress_chart(target.progress),
    }


class _Ruler:
    """Places values on the table's little interval bars, from 0 to 100."""

    def __init__(self, rows: list[Row], limit: float) -> None:
        ends = [end for row in rows for end in (row.low, row.high) if end is not None] or [limit]
        low, high = np.percentile(ends, [1, 99])
        self._low, self._span = min(low, limit), max(high, limit) - min(low, limit) or 1.0

    def __call__(self, value: float) -> float:
        return round(min(max(4 + 92 * (value - self._low) / self._span, 0.0), 100.0), 1)


def _labels(result: Findings, canvas: Canvas) -> list[Label]:
    """Names for the regions that have room for them; only the flagged ones where there are many."""
    rows, shapes = result.rows, result.outcome.regions.shapes
    chosen = [index for index, row in enumerate(rows) if len(rows) <= MOST_LABELS or row.verdict == "flagged"]
    labels = []
    for index in chosen[:MOST_LABELS]:
        row, shape = rows[index], shapes[index]
        west, south, east, north = shape.bounds
        room = min(east - west, shape.area / (north - south) * 1.3) * canvas.scale
        if room >= 7 * len(row.name) + 6 and shape.area / (east - west) * canvas.scale >= 13:
            x, y = canvas.place(shapely.get_coordinates(shape.point_on_surface())[0]).round(1)
            labels.append(Label(x, y, row.name, row.verdict))
    return labels
