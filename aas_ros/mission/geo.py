"""The one conversion between latitude and longitude and local metres."""

from typing import Any

import numpy as np
import shapely
from pyproj import Transformer
from shapely.geometry.base import BaseGeometry


class Frame:
    """Metres east (x) and north (y) of a datum, by the azimuthal equidistant projection on WGS 84.

    Points go in and out as numbers or arrays, latitude first. Geometry has longitude as x, as in GeoJSON.
    """

    def __init__(self, latitude: float, longitude: float) -> None:
        self.latitude, self.longitude = float(latitude), float(longitude)
        self._projection = Transformer.from_pipeline(
            "+proj=pipeline +step +proj=unitconvert +xy_in=deg +xy_out=rad "
            f"+step +proj=aeqd +lat_0={self.latitude!r} +lon_0={self.longitude!r} +ellps=WGS84"
        )

    @classmethod
    def around(cls, geometry: BaseGeometry) -> "Frame":
        """The frame whose datum is the middle of a geometry in longitude and latitude."""
        longitude, latitude = shapely.get_coordinates(geometry)[0]
        rough = cls(latitude, longitude)  # measuring from a vertex also works across the 180th meridian
        x0, y0, x1, y1 = rough.project(geometry).bounds
        latitude, longitude = rough.to_degrees((x0 + x1) / 2, (y0 + y1) / 2)
        return cls(round(latitude, 6), round(longitude, 6))

    def to_local(self, latitude: Any, longitude: Any) -> tuple[Any, Any]:
        """Return (x, y); not finite where the degrees are impossible."""
        return self._projection.transform(longitude, latitude)

    def to_degrees(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Return (latitude, longitude)."""
        longitude, latitude = self._projection.transform(x, y, direction="INVERSE")
        return latitude, longitude

    def project(self, geometry: Any) -> Any:
        """Geometry, or an array of them, from longitude and latitude to metres.

        Rounding to the millimetre makes `project(unproject(g))` give back such a `g` exactly.
        """
        return shapely.transform(geometry, lambda p: np.column_stack(self.to_local(p[:, 1], p[:, 0])).round(3))

    def unproject(self, geometry: Any) -> Any:
        """Geometry, or an array of them, from metres to longitude and latitude.

        Across the 180th meridian, longitudes run on past ±180 so that a shape stays in one piece.
        """

        def degrees(points: np.ndarray) -> np.ndarray:
            latitude, longitude = self.to_degrees(points[:, 0], points[:, 1])
            return np.column_stack([longitude + 360 * np.round((self.longitude - longitude) / 360), latitude])

        return shapely.transform(geometry, degrees)
