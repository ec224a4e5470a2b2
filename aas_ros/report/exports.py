"""Results for other programs: JSON, GeoJSON and KML."""

import html
import json
import re
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import shapely
from shapely.geometry.polygon import orient

from aas_ros import __version__
from aas_ros.mission.outcome import Outcome
from aas_ros.report import palette
from aas_ros.report.change import Result
from aas_ros.report.findings import Findings, Heading, score_figures

NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
Rings = list[list[list[list[float]]]]  # polygons, their rings, their corners, and longitude and latitude


def summary_json(results: Sequence[Result], heading: Heading) -> str:
    """Counts are summed over the targets; `targets` has each one's own."""
    outcome, targets = results[0].outcome, {result.target.name: result.summary for result in results}
    summary = {
        **{key: text for key, text in heading._asdict().items() if text},
        "readings": outcome.readings,
        **{key: sum(target[key] for target in targets.values()) for key in ("flagged", "clear", "undecided")},
        "minutes": round(outcome.minutes, 2),
        "distance_m": round(outcome.distance, 1),
        **score_figures(outcome.score),
        "regions": len(outcome.regions),
        "water_m2": round(outcome.water.area, 1),
        "unreachable": len(outcome.unreachable),
        "ending": outcome.ending,
        "simulated": outcome.simulated,
        "version": __version__,
        "targets": targets,
    }
    return json.dumps(summary, indent=2, allow_nan=False) + "\n"


def outlines(outcome: Outcome) -> list[Rings]:
    """Each region's rings in degrees, the outer ones anticlockwise as GeoJSON and KML ask."""
    return [
        [_rings(orient(part)) for part in getattr(shape, "geoms", [shape])]
        for shape in outcome.frame.unproject(outcome.regions.shapes)
    ]


def regions_geojson(results: Sequence[Result], shapes: list[Rings]) -> str:
    """One feature for each target and region."""
    geometries = [("Polygon", parts[0]) if len(parts) == 1 else ("MultiPolygon", parts) for parts in shapes]
    return _collection(
        [
            (record, kind, rings)
            for result in results
            for record, (kind, rings) in zip(result.records, geometries, strict=True)
        ]
    )


def track_geojson(surveys: Sequence[Findings]) -> str:
    """One line for each track of each survey."""
    features = []
    for survey in surveys:
        for boat, track in survey.outcome.tracks.items():
            if len(track) > 1:
                line = survey.outcome.frame.unproject(shapely.LineString(track).simplify(0.1, preserve_topology=False))
                properties = {"boat": boat} | ({"survey": survey.label} if survey.label else {})
                features.append((properties, "LineString", _corners(line)))
    return _collection(features)


def regions_kml(results: Sequence[Result], shapes: list[Rings]) -> str:
    """One folder for each target, with its regions in the colours of the map."""
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = SubElement(root, "Document")
    _put(document, "name", "Regions")
    for kind, colour in palette.REGIONS.items():
        style = SubElement(document, "Style", id=palette.style_name(kind))
        _put(style, "LineStyle/color", "80ffffff")
        _put(style, "PolyStyle/color", f"b0{colour[5:]}{colour[3:5]}{colour[1:3]}")
        _put(style, "BalloonStyle/text", "$[description]")  # the usual balloon would show the name as HTML
    for result in results:
        folder = SubElement(document, "Folder")
        _put(folder, "name", f"{result.target.name} {result.limit}")
        folder.extend(_placemark(result, index, parts) for index, parts in enumerate(shapes))
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, "unicode") + "\n"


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


def _placemark(result: Result, index: int, parts: Rings) -> Element:
    placemark, record = Element("Placemark"), result.records[index]
    _put(placemark, "name", record["name"])
    _put(placemark, "description", html.escape(result.describe(index).replace("\n", ". ") + "."))
    _put(placemark, "styleUrl", f"#{palette.style_name(result.shown_as[index])}")
    data = SubElement(placemark, "ExtendedData")
    for key, value in record.items():
        if value is not None and key not in ("name", "target", "unit"):  # a viewer may show the user's text as HTML
            _put(SubElement(data, "Data", name=key), "value", str(value))
    geometry = SubElement(placemark, "MultiGeometry")
    for rings in parts:
        polygon = SubElement(geometry, "Polygon")
        for number, ring in enumerate(rings):
            corners = " ".join(f"{longitude:.8f},{latitude:.8f}" for longitude, latitude in ring)
            _put(polygon, f"{'inner' if number else 'outer'}BoundaryIs/LinearRing/coordinates", corners)
    return placemark


def _put(parent: Element, path: str, text: str) -> None:
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = NOT_IN_XML.sub(" ", text)
