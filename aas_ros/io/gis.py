"""Shapefiles and GeoPackages, zipped or not, and the change from their coordinate systems to degrees."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyproj
import shapely

from aas_ros.core.errors import InputError
from aas_ros.io.text import MAX_BYTES, archive_members, reading_as

SUFFIXES = (".shp", ".gpkg", ".zip")


class Layer(NamedTuple):
    name: str
    geometries: np.ndarray  # (n,) in longitude and latitude; None where a feature has no shape
    fields: dict[str, np.ndarray]  # (n,) each

    def rows(self) -> list[Sequence]:
        """A header and one row per feature: the position of its middle, then its fields."""
        middles = shapely.centroid(self.geometries)
        columns = [shapely.get_y(middles), shapely.get_x(middles), *self.fields.values()]
        return [["latitude", "longitude", *self.fields], *zip(*columns, strict=True)]


def read_layers(path: Path) -> list[Layer]:
    """Every layer that has shapes. In a zip archive, those of every Shapefile and GeoPackage in any folder."""
    try:
        import pyogrio.raw
    except ImportError as error:
        raise InputError(f"reading {path.name} needs pyogrio (pip install pyogrio); GeoJSON and KML do not") from error

    layers, sources = [], [str(path.absolute())]
    with reading_as(path, f"a {path.suffix.lower()} file", shapely.errors.ShapelyError):
        if path.suffix.lower() == ".zip":
            members = archive_members(path, (".shp", ".dbf", ".gpkg"), MAX_BYTES)
            sources = [f"/vsizip/{path.absolute()}/{name}" for name in members if name.lower().endswith(SUFFIXES)]
            if not sources:
                raise InputError(f"{path} holds no Shapefile or GeoPackage; unpack it and name the file inside")
        for source in sources:
            for name in (name for name, kind in pyogrio.list_layers(source) if kind):
                meta, _, wkb, fields = pyogrio.raw.read(source, layer=name, datetime_as_string=True)
                geometries = to_degrees(shapely.from_wkb(wkb), meta["crs"])
                layers.append(Layer(name, geometries, dict(zip(meta["fields"], fields, strict=True))))
    return layers


def transformer_to_degrees(crs: str) -> pyproj.Transformer:
    """The transformation from x and y in the system `crs` to longitude and latitude."""
    try:
        return pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise InputError(f"{crs[:60]!r} is not a coordinate system; give its code, as in EPSG:32616") from error


def to_degrees(geometries: Any, crs: str | None) -> Any:
    """An array of geometries in longitude and latitude. Without a `crs` they are taken to be so already."""
    if not crs:
        return geometries
    transformer = transformer_to_degrees(crs)
    return shapely.transform(geometries, lambda points: np.column_stack(transformer.transform(*points.T)))
