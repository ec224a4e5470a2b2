"""The folder of results, the same from a simulation, a mission log or a recorded survey."""

from pathlib import Path

from aas_ros.mission.outcome import Outcome
from aas_ros.report import exports
from aas_ros.report.findings import Source, findings
from aas_ros.report.folder import written_aside
from aas_ros.report.page import render_page
from aas_ros.report.picture import verdict_picture

_UNNAMED = Source()


def write_results(outcome: Outcome, out_dir: str | Path, source: Source = _UNNAMED) -> Path:
    """Write every file of a result, replacing those of the same names, and return the path of the page."""
    results, shapes = findings(outcome, source), exports.outlines(outcome)
    texts = {
        "regions.geojson": exports.regions_geojson(results, shapes),
        "regions.csv": exports.regions_csv(results),
        "regions.kml": exports.regions_kml(results, shapes),
        "track.geojson": exports.track_geojson(outcome),
        "report.html": render_page(outcome, results, source),
        "summary.json": exports.summary_json(outcome, results),  # last: its presence says that the folder is whole
    }
    picture = verdict_picture(results)
    with written_aside(Path(out_dir)) as folder:
        (folder / "map.png").write_bytes(picture)
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8", errors="replace")
    return Path(out_dir, "report.html")


def answer(outcome: Outcome) -> str:
    """The result in a few lines, for a terminal."""
    lines = []
    for result in findings(outcome, _UNNAMED):
        rejected = ", ".join(f"{count:,} {reason}" for reason, count in result.target.rejected.items())
        used = f"Readings: {len(result.target.readings):,} used" + (f"; rejected: {rejected}." if rejected else ".")
        lines += [result.answer, result.remainder, result.against_truth, used]
    return "\n".join(line for line in lines if line)
