"""One reader for each file format that holds polygons. Each gives every shape as drawn; `outlines` checks them."""

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from shapely.geometry import Polygon, shape
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.io import gis
from aas_ros.io.tables.numbers import parse_pairs
from aas_ros.io.text import MAX_DOCUMENT_BYTES, archive_members, parse_xml, read_bytes, read_json
from aas_ros.mission.geo import Frame

FENCE, SURVEY, EXCLUSION = "fence", "survey", "exclusion"  # the names given to a QGroundControl plan's polygons
NAME_KEY = re.compile(r"^(name|nom|nombre|naam|title|label|toponyme)$|[_ ]name$", re.IGNORECASE)


class Outline(NamedTuple):
    name: str  # empty where the file gives none
    geometry: BaseGeometry  # longitude and latitude
    labels: tuple[str, ...] = ()  # the text of all its fields, any of which may pick it
    is_water: bool | None = None  # None: the format does not say


def read_geojson(path: Path) -> list[Outline]:
    """A feature collection, one feature or a bare geometry."""
    document = read_json(path)
    features = document.get("features", [document])
    features = [item if "geometry" in item else {"geometry": item} for item in features]
    features = [feature for feature in features if feature.get("geometry")]
    crs = ((document.get("crs") or {}).get("properties") or {}).get("name")
    geometries = [shape(feature["geometry"]) for feature in features]
    return _named(gis.to_degrees(geometries, crs), [feature.get("properties") or {} for feature in features])


def read_kml(path: Path) -> list[Outline]:
    """The placemarks of every folder."""
    return list(_placemarks(parse_xml(read_bytes(path))))


def read_kmz(path: Path) -> list[Outline]:
    """The placemarks of every KML document in the archive."""
    names = archive_members(path, ".kml", MAX_DOCUMENT_BYTES)
    with zipfile.ZipFile(path) as archive:
        return [outline for name in names for outline in _placemarks(parse_xml(archive.read(name)))]


def read_gis(path: Path) -> list[Outline]:
    """Every layer of a Shapefile or GeoPackage. Among several layers, an unnamed feature takes its layer's name."""
    layers, outlines = gis.read_layers(path), []
    for title, geometries, fields in layers:
        records = [{key: field[row] for key, field in fields.items()} for row in range(len(geometries))]
        for name, geometry, labels, _ in _named(list(geometries), records):
            outlines.append(Outline(name or (title if len(layers) > 1 else ""), geometry, (*labels, title)))
    return outlines


def read_plan(path: Path) -> list[Outline]:
    """A QGroundControl plan: its geofence and its survey polygons. Latitude comes first in these files."""
    document = read_json(path)
    fence = document.get("geoFence", {})
    zones = [(zone["inclusion"], _latitude_first(zone["polygon"])) for zone in fence.get("polygons", [])]
    zones += [(zone["inclusion"], _circle(**zone["circle"])) for zone in fence.get("circles", [])]
    if len(fence.get("polygon", [])) > 2:  # version 1
        zones.append((True, _latitude_first(fence["polygon"])))
    fences = [zone for inclusion, zone in zones if inclusion]
    names = [FENCE] if len(fences) == 1 else [f"{FENCE} {number + 1}" for number in range(len(fences))]
    surveys = [item["polygon"] for item in document.get("mission", {}).get("items", []) if item.get("polygon")]
    return [
        *(Outline(name, zone, is_water=True) for name, zone in zip(names, fences, strict=True)),
        *(Outline(EXCLUSION, zone, is_water=False) for inclusion, zone in zones if not inclusion),
        *(Outline(SURVEY, _latitude_first(corners), is_water=True) for corners in surveys),
    ]


def read_poly(path: Path) -> list[Outline]:
    """A Mission Planner polygon: a latitude and a longitude on each line."""
    lines = [line.strip() for line in read_bytes(path).decode("utf-8-sig").splitlines()]
    lines = [line for line in lines if line and not line.startswith("#")]
    corners = parse_pairs(lines).T.tolist()
    for line, corner in zip(lines, corners, strict=True):
        if not np.isfinite(corner).all():
            raise InputError(f"{path}: expected a latitude and a longitude, not {line[:60]!r}")
    return [Outline("", _latitude_first(corners))]


READERS: dict[str, Callable[[Path], list[Outline]]] = {
    ".geojson": read_geojson,
    ".json": read_geojson,
    ".kml": read_kml,
    ".kmz": read_kmz,
    **dict.fromkeys(gis.SUFFIXES, read_gis),
    ".plan": read_plan,
    ".poly": read_poly,
}


def _named(geometries: Sequence[BaseGeometry], records: list[dict[str, Any]]) -> list[Outline]:
    """Name features by their fullest name field or, failing that, by the first text field that tells them apart."""
    texts = [{key: str(value).strip() for key, value in record.items() if value is not None} for record in records]
    filled: dict[str, list[str]] = {}
    for key, text in (item for record in texts for item in record.items() if item[1]):
        filled.setdefault(key, []).append(text)
    worded = {key for record in records for key, value in record.items() if isinstance(value, str)}
    usual = sorted(filter(NAME_KEY.search, filled), key=lambda key: (-len(filled[key]), len(key)))
    telling = [key for key in filled if key in worded and filled[key] != filled[key][:1] * len(records)]
    key = next(iter(usual + telling), "")
    return [
        Outline(record.get(key, ""), geometry, tuple(record.values()))
        for record, geometry in zip(texts, geometries, strict=True)
        if geometry is not None
    ]


def _placemarks(root: Element) -> Iterator[Outline]:
    """Overlays, links and tracks come with no geometry, so that they can be named as ignored."""
    for mark in (node for node in root.iter() if node.tag in ("Placemark", "GroundOverlay", "NetworkLink")):
        polygons = [
            Polygon(shell, _kml_lines(polygon, "innerBoundaryIs/"))
            for polygon in mark.iter("Polygon")
            for shell in _kml_lines(polygon, "outerBoundaryIs/")
        ]
        rings = _kml_lines(mark, "LinearRing") + _kml_lines(mark, ".//MultiGeometry/LinearRing")
        lines = [shapely.LineString(line) for line in _kml_lines(mark, ".//LineString") if len(line) > 1]
        fields = [node.text or "" for node in mark.iter() if node.tag in ("SimpleData", "value")]
        geometry = shapely.GeometryCollection([*polygons, *map(Polygon, rings), *lines])
        yield Outline(mark.findtext("name", "").strip(), geometry, tuple(fields))


def _kml_lines(parent: Element, path: str) -> list[list[list[float]]]:
    """The longitudes and latitudes of each `coordinates` element under `path`."""
    texts = [" ".join((node.text or "").split()) for node in parent.iterfind(f"{path}/coordinates")]
    points = [re.sub(" ?, ?", ",", text).split() for text in texts if text]
    return [[[float(part) for part in point.split(",")[:2]] for point in line] for line in points]


def _latitude_first(corners: list[list[float]]) -> Polygon:
    return Polygon([(corner[1], corner[0]) for corner in corners])


def _circle(center: list[float], radius: float) -> Polygon:
    return Frame(center[0], center[1]).unproject(shapely.Point(0, 0).buffer(radius, quad_segs=32))
