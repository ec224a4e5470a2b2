"""One reader for each file format that holds polygons. Each gives outlines as drawn; `areas` checks them."""

import json
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import shapely
from shapely.geometry import Polygon, shape
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.io.tables.numbers import parse_pairs
from aas_ros.io.text import read_text

FENCE, SURVEY, EXCLUSION = "fence", "survey", "exclusion"  # the names given to a QGroundControl plan's polygons
NAME_KEY = re.compile(r"^(name|nom|nombre|naam|title|label|toponyme)$|[_ ]name$", re.IGNORECASE)


class Outline(NamedTuple):
    name: str  # empty where the file gives none
    geometry: BaseGeometry  # longitude and latitude


def read_geojson(path: Path) -> list[Outline]:
    document = json.loads(read_text(path))
    features = document.get("features", [document])
    features = [item if "geometry" in item else {"geometry": item} for item in features]
    features = [feature for feature in features if feature.get("geometry")]
    crs = ((document.get("crs") or {}).get("properties") or {}).get("name")
    geometries = [shape(feature["geometry"]) for feature in features]
    return _named(_to_degrees(geometries, crs), [feature.get("properties") or {} for feature in features])


def read_kml(path: Path) -> list[Outline]:
    return list(_placemarks(ElementTree.fromstring(read_text(path).lstrip())))


def read_kmz(path: Path) -> list[Outline]:
    with zipfile.ZipFile(path) as archive:
        documents = [archive.read(name) for name in archive.namelist() if name.lower().endswith(".kml")]
    return [outline for document in documents for outline in _placemarks(ElementTree.fromstring(document))]


def read_gis(path: Path) -> list[Outline]:
    """Shapefiles (zipped or not) and GeoPackages, every layer."""
    try:
        import pyogrio.errors
        import pyogrio.raw
    except ImportError as error:
        raise InputError(f"reading {path.name} needs pyogrio (pip install pyogrio); GeoJSON and KML do not") from error

    outlines = []
    try:
        layers = [layer for layer, kind in pyogrio.list_layers(path) if kind]
        for layer in layers:
            meta, _, wkb, fields = pyogrio.raw.read(path, layer=layer)
            records = [{key: field[row] for key, field in zip(meta["fields"], fields)} for row in range(len(wkb))]  # noqa: B905
            named = _named(_to_degrees(shapely.from_wkb(wkb), meta["crs"]), records)
            outlines += [Outline(name or (layer if len(layers) > 1 else ""), geometry) for name, geometry in named]
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise ValueError(str(error).split(";")[0]) from error
    return outlines


def read_plan(path: Path) -> list[Outline]:
    """A QGroundControl plan: its geofence and its survey polygons. Latitude comes first in these files."""
    document = json.loads(read_text(path))
    fence = document.get("geoFence", {})
    zones = [(zone["inclusion"], _latitude_first(zone["polygon"])) for zone in fence.get("polygons", [])]
    zones += [(zone["inclusion"], _circle(**zone["circle"])) for zone in fence.get("circles", [])]
    if len(fence.get("polygon", [])) > 2:  # version 1
        zones.append((True, _latitude_first(fence["polygon"])))
    fences = [zone for inclusion, zone in zones if inclusion]
    surveys = [item["polygon"] for item in document.get("mission", {}).get("items", []) if item.get("polygon")]
    return [
        *(Outline(FENCE if len(fences) == 1 else f"{FENCE} {n}", zone) for n, zone in enumerate(fences, 1)),
        *(Outline(EXCLUSION, zone) for inclusion, zone in zones if not inclusion),
        *(Outline(SURVEY, _latitude_first(corners)) for corners in surveys),
    ]


def read_poly(path: Path) -> list[Outline]:
    """A Mission Planner polygon: a latitude and a longitude on each line."""
    lines = [line.strip() for line in read_text(path).splitlines()]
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
    ".shp": read_gis,
    ".zip": read_gis,
    ".gpkg": read_gis,
    ".plan": read_plan,
    ".poly": read_poly,
}


def _named(geometries: Sequence[BaseGeometry], records: list[dict[str, Any]]) -> list[Outline]:
    """Name features by their name field or, failing that, by the first text field that tells them apart."""
    columns = {
        key: ["" if record.get(key) is None else str(record[key]).strip() for record in records]
        for key in dict.fromkeys(key for record in records for key in record)
    }
    usual = sorted((key for key in columns if NAME_KEY.search(key) and any(columns[key])), key=len)
    telling = [
        key
        for key, texts in columns.items()
        if len(set(texts)) > 1 and any(isinstance(record.get(key), str) for record in records)
    ]
    names = columns[(usual + telling)[0]] if usual or telling else [""] * len(records)
    return [Outline(name, geometry) for name, geometry in zip(names, geometries, strict=True) if geometry is not None]


def _to_degrees(geometries: Sequence[BaseGeometry], crs: str | None) -> Sequence[BaseGeometry]:
    if not crs:
        return geometries
    import pyproj

    try:
        transformer = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise ValueError(f"its coordinate system, {crs[:60]!r}, is unknown") from error
    return shapely.transform(geometries, lambda points: np.column_stack(transformer.transform(*points.T)))


def _placemarks(root: ElementTree.Element) -> Iterator[Outline]:
    for placemark in root.iterfind(".//{*}Placemark"):
        name = placemark.findtext("{*}name", "").strip()
        parts = [
            Polygon(shell, _kml_lines(polygon, "{*}innerBoundaryIs"))
            for polygon in placemark.iterfind(".//{*}Polygon")
            for shell in _kml_lines(polygon, "{*}outerBoundaryIs")
        ]
        parts += [shapely.LineString(line) for line in _kml_lines(placemark, ".//{*}LineString") if len(line) > 1]
        yield Outline(name, shapely.GeometryCollection(parts))


def _kml_lines(parent: ElementTree.Element, path: str) -> list[list[list[float]]]:
    texts = [re.sub(r"\s*,\s*", ",", node.text or "") for node in parent.iterfind(path + "//{*}coordinates")]
    return [[[float(part) for part in point.split(",")[:2]] for point in text.split()] for text in texts]


def _latitude_first(corners: list[list[float]]) -> Polygon:
    return Polygon([(corner[1], corner[0]) for corner in corners])


def _circle(center: list[float], radius: float) -> Polygon:
    from aas_ros.mission.geo import Frame

    return Frame(center[0], center[1]).unproject(shapely.Point(0, 0).buffer(radius, quad_segs=32))
