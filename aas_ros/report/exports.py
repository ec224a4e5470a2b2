"""Results for other programs: JSON, GeoJSON, CSV and KML."""

import csv
import html
import io
import json
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import shapely
from shapely.geometry.polygon import orient

from aas_ros import __version__
from aas_ros.mission.outcome import INTERVAL, Outcome, Score
from aas_ros.report import palette
from aas_ros.report.findings import Findings, Row, Source, percent

Rings = list[list[list[list[float]]]]  # polygons, their rings, their corners, and longitude and latitude


def summary_json(outcome: Outcome, results: list[Findings]) -> str:
    """Counts are summed over the targets; `targets` has each one's own."""
    summary = {
        "readings": outcome.readings,
        **{key: sum(result.counts[key] for result in results) for key in ("flagged", "clear", "undecided")},
        "minutes": round(outcome.minutes, 2),
        "distance_m": round(outcome.distance, 1),
        **_score(outcome.score),
        "regions": len(outcome.regions),
        "unreachable": len(outcome.unreachable),
        "ending": outcome.ending,
        "simulated": outcome.simulated,
        "version": __version__,
        "targets": {result.target.name: _target_summary(result) for result in results},
    }
    return json.dumps(summary, indent=2, allow_nan=False) + "\n"


def outlines(outcome: Outcome) -> list[Rings]:
    """Each region's rings in degrees, the outer ones anticlockwise as GeoJSON and KML ask."""
    return [
        [_rings(orient(part)) for part in getattr(shape, "geoms", [shape])]
        for shape in outcome.frame.unproject(outcome.regions.shapes)
    ]


def regions_geojson(results: list[Findings], shapes: list[Rings]) -> str:
    """One feature for each target and region."""
    geometries = [("Polygon", parts[0]) if len(parts) == 1 else ("MultiPolygon", parts) for parts in shapes]
    return _collection(
        [
            (row._asdict(), kind, rings)
            for result in results
            for row, (kind, rings) in zip(result.rows, geometries, strict=True)
        ]
    )


def track_geojson(outcome: Outcome) -> str:
    lines = {boat: shapely.LineString(track).simplify(0.1) for boat, track in outcome.tracks.items() if len(track) > 1}
    return _collection(
        [({"boat": boat}, "LineString", _corners(outcome.frame.unproject(line))) for boat, line in lines.items()]
    )


def regions_csv(results: list[Findings]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(Row._fields)
    writer.writerows([_inert(cell) for cell in row] for result in results for row in result.rows)
    return "\ufeff" + text.getvalue()  # without the mark, Excel garbles µ and °


def readings_csv(outcome: Outcome, source: Source) -> Iterator[str]:
    """The first target's accepted readings, in pieces of text. Times are ISO 8601, seconds, or left out."""
    target = outcome.targets[0]
    timed = bool(np.isfinite(target.readings[0, 0]))
    header = io.StringIO()
    value = f"{target.name} ({target.unit})" if target.unit else target.name
    csv.writer(header, lineterminator="\n").writerow(["time"] * timed + ["latitude", "longitude", _inert(value)])
    yield "\ufeff" + header.getvalue()
    for block in np.array_split(target.readings, 1 + len(target.readings) // 20_000):
        times, x, y, values = block.T
        stamps = times.round(3)
        if 1e8 < target.readings[0, 0] < 1e10:
            moments = (times * 1000).round().astype("datetime64[ms]")
            stamps = np.datetime_as_string(moments, timezone="UTC" if source.zoned else "naive")
        rows = zip(*(column.tolist() for column in (stamps, *outcome.frame.to_degrees(x, y), values)), strict=True)
        yield "".join([f"{f'{time},' * timed}{north:.8f},{east:.8f},{value}\n" for time, north, east, value in rows])


def regions_kml(results: list[Findings], shapes: list[Rings]) -> str:
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = SubElement(root, "Document")
    _put(document, "name", "Verdicts")
    for verdict, colour in palette.VERDICTS.items():
        style = SubElement(document, "Style", id=verdict)
        _put(style, "LineStyle/color", "80ffffff")
        _put(style, "PolyStyle/color", f"b0{colour[5:]}{colour[3:5]}{colour[1:3]}")
        _put(style, "BalloonStyle/text", "$[description]")  # the usual balloon would show the name as HTML
    for result in results:
        folder = SubElement(document, "Folder")
        _put(folder, "name", f"{result.target.name} {result.limit}")
        folder.extend(_placemark(result, row, parts) for row, parts in zip(result.rows, shapes, strict=True))
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode") + "\n"


def _target_summary(result: Findings) -> dict[str, Any]:
    target, search = result.target, result.target.estimate
    return {
        "answer": result.answer,
        search.side: float(search.limit),
        "unit": target.unit,
        "confidence": float(search.confidence),
        "moment": result.date.isoformat() if result.date else None,
        "readings": len(target.readings),
        "rejected": target.rejected,
        **result.counts,
        "expected_wrong_flags": round(float(search.expected_wrong_flags), 3),
        "expected_unflagged": round(float(search.expected_unflagged), 3),
        **_score(target.score),
    }


def _score(score: Score | None) -> dict[str, float]:
    return {"recall": score.recall, "wrong_share": score.wrong_share} if score else {}


def _rings(polygon: shapely.Polygon) -> list[list[list[float]]]:
    return [_corners(ring) for ring in (polygon.exterior, *polygon.interiors)]


def _corners(line: shapely.Geometry) -> list[list[float]]:
    return np.round(shapely.get_coordinates(line), 9).tolist()


def _collection(features: list[tuple[dict[str, Any], str, Any]]) -> str:
    lines = (
        json.dumps(
            {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}},
            allow_nan=False,
        )
        for properties, kind, coordinates in features
    )
    return '{"type": "FeatureCollection", "features": [\n' + ",\n".join(lines) + "\n]}\n"


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _placemark(result: Findings, row: Row, parts: Rings) -> Element:
    placemark = Element("Placemark")
    _put(placemark, "name", row.name)
    balloon = (
        f"{row.name}: {row.verdict}. Mean {row.target} {result.figure(row.mean)} {row.unit} ({INTERVAL:.0%} interval "
        f"{result.figure(row.low)} to {result.figure(row.high)}). "
        f"Probability {result.limit}: {percent(row.probability)}."
    )
    _put(placemark, "description", html.escape(balloon))
    _put(placemark, "styleUrl", f"#{row.verdict}")
    data = SubElement(placemark, "ExtendedData")
    for key in ("verdict", "probability", "mean", "std", "low", "high"):
        if (value := getattr(row, key)) is not None:
            _put(SubElement(data, "Data", name=key), "value", str(value))
    geometry = SubElement(placemark, "MultiGeometry")
    for rings in parts:
        polygon = SubElement(geometry, "Polygon")
        for index, ring in enumerate(rings):
            corners = " ".join(f"{longitude:.8f},{latitude:.8f}" for longitude, latitude in ring)
            _put(polygon, f"{'inner' if index else 'outer'}BoundaryIs/LinearRing/coordinates", corners)
    return placemark


def _put(parent: Element, path: str, text: str) -> None:
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)  # XML cannot hold these
