"""The folder of results, the same from a simulation, a mission log, a recorded survey or a comparison of two."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from aas_ros.mission.outcome import Outcome
from aas_ros.report import exports, tables
from aas_ros.report.change import Result
from aas_ros.report.findings import Heading, Source, findings, warnings_of
from aas_ros.report.folder import SUMMARY, written_aside
from aas_ros.report.geotiff import estimate_geotiff
from aas_ros.report.page import render_page
from aas_ros.report.picture import verdict_picture


def write_results(outcome: Outcome, out_dir: str | Path) -> Path:
    """Write the results of a mission, replacing files of the same names, and return the path of the page."""
    return write_folder(findings(outcome, Source()), Path(out_dir), Heading())


def write_folder(results: Sequence[Result], out: Path, heading: Heading) -> Path:
    """The same from `results`, which has one entry for each target."""
    shapes = exports.outlines(results[0].outcome)
    texts: dict[str, Iterable[str]] = {
        "regions.geojson": [exports.regions_geojson(results, shapes)],
        "regions.kml": [exports.regions_kml(results, shapes)],
        "regions.csv": tables.regions_csv(results),
        "cleaned.csv": tables.cleaned_csv(results),
        "rejected.csv": tables.rejected_csv(results),
        "track.geojson": [exports.track_geojson(results[0].surveys)],
        "report.html": [render_page(results, heading)],
        SUMMARY: [exports.summary_json(results, heading)],
    }
    with written_aside(out) as folder:
        (folder / "map.png").write_bytes(verdict_picture(results))
        (folder / "estimate.tif").write_bytes(estimate_geotiff([each for one in results for each in one.surveys]))
        for name, pieces in texts.items():
            with (folder / name).open("w", encoding="utf-8", errors="replace", newline="") as file:
                file.writelines(pieces)
    return out / "report.html"


def answer(outcome: Outcome) -> str:
    """The result of a mission in a few lines, for a terminal."""
    return in_brief(findings(outcome, Source()))


def in_brief(results: Sequence[Result]) -> str:
    """The same from `results`."""
    lines = []
    for result in results:
        lines += [result.answer, *result.details]
        for survey in result.surveys:
            rejected = ", ".join(f"{count:,} {reason}" for reason, count in survey.target.rejected.items())
            used = f"Readings {survey.label}".strip() + f": {len(survey.target.readings):,} used"
            lines.append(used + (f"; rejected: {rejected}." if rejected else "."))
    warnings = warnings_of([survey for result in results for survey in result.surveys])
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in warnings)])
