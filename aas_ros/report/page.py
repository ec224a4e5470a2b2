"""report.html: one file with no outside references. Every text passes through Jinja's escaping."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import shapely

from aas_ros import __version__
from aas_ros.mission.outcome import INTERVAL, Outcome, excess, sides
from aas_ros.mission.records import OBSTACLE, SHALLOWS
from aas_ros.mission.sensors.cleaning import EXPLANATIONS
from aas_ros.report import charts, drawing, palette, words
from aas_ros.report.change import Comparison, Result
from aas_ros.report.drawing import Band, Canvas
from aas_ros.report.findings import Findings, Heading, warnings_of
from aas_ros.report.model import describe_model

OPEN_ROWS = 10  # a table shows this many on a screen until it is opened; all of them print
MOST_LABELS = 300
LONGEST_NAME = 40  # characters of a file's name within a sentence


class Label(NamedTuple):
    """A region's name on the map."""

    region: int
    x: float
    y: float
    text: str


def render_page(results: Sequence[Result], heading: Heading) -> str:
    """The page, from one result for each target."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        {function.__name__: function for function in (words.percent, words.share, words.distance, words.area)},
        count="{:,}".format,
        shortened=_shortened,
        style_name=palette.style_name,
    )
    outcome, surveys = results[0].outcome, results[0].surveys
    canvas, shapes = Canvas(outcome.water.bounds), outcome.regions.shapes
    environment.globals.update(
        palette=palette,
        canvas=canvas,
        outcome=outcome,
        interval=f"{INTERVAL:.0%}",
        explanations=EXPLANATIONS,
        open_rows=OPEN_ROWS,
        compared=len(surveys) > 1,
        lake=canvas.outline(outcome.lake),
        water=canvas.outline(outcome.water),
        keep_out=canvas.outline(outcome.keep_out) if outcome.keep_out else "",
        shapes=[canvas.outline(shape) for shape in shapes],
        drawn=np.argsort(-shapely.area(shapes).round(), kind="stable").tolist(),  # a bay lies over its basin
        marks=[(mark, canvas.place(np.array([mark.x, mark.y])).round(1).tolist()) for mark in outcome.marks],
        symbols={OBSTACLE: "×", SHALLOWS: "≈"},
        labels=_labels(outcome, canvas),
        tracks={survey.label: _track(survey.outcome, canvas) for survey in surveys},
    )
    every = [survey for result in results for survey in result.surveys]
    return environment.get_template("report.html").render(
        heading=heading,
        version=__version__,
        today=words.day(date.today()),
        surveys=[(survey, _period([each for each in every if each.label == survey.label])) for survey in surveys],
        warnings=warnings_of(every),
        sections=[_section(result, canvas) for result in results],
    )


def _period(surveys: list[Findings]) -> str:
    dates = [moment for survey in surveys for moment in survey.dates]
    return words.period(min(dates), max(dates)) if dates else ""


def _shortened(note: str, files: Sequence[str]) -> str:
    """With the middle of each long file name left out. The list of files has them whole."""
    for name in files:
        if len(name) > LONGEST_NAME:
            note = note.replace(name, f"{name[: LONGEST_NAME // 2]}…{name[-LONGEST_NAME // 2 :]}")
    return note


def _track(outcome: Outcome, canvas: Canvas) -> tuple[str, list[list[float]]]:
    """The path of all tracks, and where the first few start."""
    tracks = [track for track in outcome.tracks.values() if len(track)]
    return canvas.tracks(tracks), [canvas.place(track[0]).round(1).tolist() for track in tracks[:8]]


def _section(result: Result, canvas: Canvas) -> dict[str, Any]:
    bands = drawing.colour_bands([survey.target for survey in result.surveys])
    if isinstance(result, Comparison):
        ruler = _Ruler(result.change.low, result.change.high, [0.0])
        urgency = -np.abs(result.change.mean)
    else:
        estimate = result.target.estimate
        ruler = _Ruler(estimate.low, estimate.high, list(sides(estimate.limits).values()))
        urgency = -excess(estimate.limits, estimate.mean)
    kinds, shown_as = list(palette.REGIONS), np.array(result.shown_as)
    areas = shapely.area(result.outcome.regions.shapes)
    return {
        "result": result,
        "areas": {kind: float(areas[shown_as == kind].sum()) for kind in kinds},
        "listed": np.lexsort((urgency, [kinds.index(kind) for kind in result.shown_as])).tolist(),
        "ruler": ruler,
        "bands": bands,
        "evidence": [_evidence(survey, canvas, bands) for survey in result.surveys],
        "progress": None if isinstance(result, Comparison) else charts.progress_chart(result.target.progress),
    }


def _evidence(survey: Findings, canvas: Canvas, bands: list[Band]) -> dict[str, Any]:
    target, surface, field = survey.target, survey.target.estimate.surface, None
    values, pale = target.readings[:, 3], False
    if surface and np.isfinite(surface.mean).any():
        spread = float(values.std()) if len(values) else 0.0
        field = drawing.field_map(canvas, surface, target.estimate.limits, bands, spread)
        wet = shapely.contains_xy(survey.outcome.water, surface.x, surface.y)
        pale = np.sum(wet & ~(surface.std <= drawing.vague_above(surface, spread))) > 0.01 * wet.sum()
    return {
        "survey": survey,
        "model": describe_model(survey),
        "dots": drawing.reading_dots(canvas, target.sources, values, bands),
        "gap": canvas.place(np.array(survey.gap[:2])).round(1).tolist() if survey.gap else None,
        "field": field,
        "pale": pale,
        "series": charts.time_series(survey),
    }


class _Ruler:
    """Places values on the table's little interval bars, from 0 to 100. `marks` are drawn across every bar."""

    def __init__(self, lows: np.ndarray, highs: np.ndarray, marks: list[float]) -> None:
        known = np.isfinite(lows) & np.isfinite(highs)
        middles, half = (lows[known] + highs[known]) / 2, (highs[known] - lows[known]) / 2
        ends = [middles.min() - np.median(half), middles.max() + np.median(half)] if known.any() else []
        self.marks, self._low = marks, min(ends + marks)
        self._span = max(ends + marks) - self._low or 1.0

    def __call__(self, value: float) -> float:
        return round(min(max(4 + 92 * (value - self._low) / self._span, 0.0), 100.0), 1)


def _labels(outcome: Outcome, canvas: Canvas) -> list[Label]:
    """Names for the regions that have room for them."""
    labels = []
    for index, (name, shape) in enumerate(zip(outcome.regions.names, outcome.regions.shapes, strict=True)):
        west, south, east, north = shape.bounds
        room = min(east - west, shape.area / (north - south) * 1.3) * canvas.scale
        if room >= 7 * len(name) + 6 and shape.area / (east - west) * canvas.scale >= 13:
            x, y = canvas.place(shapely.get_coordinates(shape.point_on_surface())[0]).round(1)
            labels.append(Label(index, x, y, name))
    return labels if len(labels) <= MOST_LABELS else []
