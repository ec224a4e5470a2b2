"""The mission's results as ROS messages."""

import math
from array import array
from collections.abc import Iterable, Mapping

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point as PointMessage
from geometry_msgs.msg import Point32, Polygon, PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from shapely.geometry.base import BaseGeometry
from std_msgs.msg import Header

from aas_ros.core.regions import Regions
from aas_ros.mission.estimator import Verdicts
from aas_ros.mission.records import Mark
from aas_ros.mission.site import Point, Site
from aas_ros.mission.status import BoatStatus, Status
from aas_ros.mission.terms import Terms, is_removable
from aas_ros.msg import BoatStatus as BoatMessage
from aas_ros.msg import LatestReading, Region, RegionArray, SearchStatus, Target, Zone
from aas_ros.msg import Mark as MarkMessage
from aas_ros.msg import Site as SiteMessage
from aas_ros.ros.outputs import shapes
from aas_ros.settings import Settings


def grid_message(header: Header, raster: shapes.Raster, percent: np.ndarray) -> OccupancyGrid:
    """`percent` has one value per pixel of the raster, and −1 off the water."""
    grid = OccupancyGrid(header=header, data=array("b", np.rint(percent).astype(np.int8).tobytes()))
    grid.info.resolution, grid.info.width, grid.info.height = raster.resolution, raster.width, raster.height
    grid.info.origin.position.x, grid.info.origin.position.y = float(raster.x0), float(raster.y0)
    return grid


def probability_grid(header: Header, raster: shapes.Raster, probability: np.ndarray) -> OccupancyGrid:
    """`probability` has one value per region."""
    return grid_message(header, raster, np.append(100 * probability, -1)[raster.region])


def path_message(header: Header, route: Iterable[Point]) -> Path:
    """A route in local metres."""
    poses = []
    for x, y in route:
        poses.append(PoseStamped(header=header))
        poses[-1].pose.position.x, poses[-1].pose.position.y = float(x), float(y)
    return Path(header=header, poses=poses)


class RegionMessages:
    """Builds the outlines once. Each message reuses them."""

    def __init__(self, regions: Regions, targets: Iterable[str]) -> None:
        named = list(zip(regions.names, map(_outline, regions.shapes), strict=True))
        self._regions = {
            target: [Region(target=target, name=name, outline=outline) for name, outline in named] for target in targets
        }

    def message(self, header: Header, verdicts: Mapping[str, Verdicts]) -> RegionArray:
        for target, found in verdicts.items():
            known = np.isfinite(found.std)
            mean, std = np.where(known, found.mean, np.nan), np.where(known, found.std, np.nan)
            columns = (column.tolist() for column in (mean, std, found.probability, found.verdicts))
            for region, *row in zip(self._regions[target], *columns, strict=True):
                region.mean, region.std, region.probability, region.verdict = row
        return RegionArray(header=header, regions=[each for target in verdicts for each in self._regions[target]])


def status_message(
    header: Header, status: Status, verdicts: Mapping[str, Verdicts], settings: Settings
) -> SearchStatus:
    """All but the distance and the log's path."""
    counts = {
        verdict: sum(int((found.verdicts == verdict).sum()) for found in verdicts.values())
        for verdict in (Region.FLAGGED, Region.CLEAR, Region.UNDECIDED)
    }
    return SearchStatus(
        header=header,
        state=str(status.state),
        reason=status.reason,
        readings=status.readings,
        rejected=sum(status.rejected.values()),
        minutes=float(status.minutes),
        minutes_left=float(status.minutes_left),
        metres_left=float(status.metres_left),
        samples_left=math.inf if status.samples_left is None else float(status.samples_left),
        next_start=str(status.next_start),
        trip=status.trip,
        boats=[_boat(boat, its.endurance_minutes) for boat, its in zip(status.boats, settings.boats, strict=True)],
        **counts,
    )


def site_message(header: Header, site: Site, terms: Terms, marks: Iterable[Mark]) -> SiteMessage:
    """The lake, with the limits and zones in force and the `marks` that routes go round."""
    zones = [(name, site.frame.project(zone)) for name, zone in terms.zones.items()]
    return SiteMessage(
        header=header,
        latitude=site.frame.latitude,
        longitude=site.frame.longitude,
        lake=_outline(site.lake),
        keep_out=[Zone(name=name, removable=is_removable(name), outline=_outline(zone)) for name, zone in zones],
        marks=[MarkMessage(kind=m.kind, centre=_point((m.x, m.y)), radius=float(m.radius)) for m in marks],
        targets=[
            Target(name=target.name, unit=target.unit, above=_number(target.above), below=_number(target.below))
            for target in terms.settings.targets
        ],
        confidence=terms.settings.confidence,
    )


def diagnostic(name: str, level: bytes, message: str, values: Mapping[str, object]) -> DiagnosticStatus:
    """One entry of `/diagnostics`."""
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(name=name, level=level, message=message, hardware_id="aas_ros", values=pairs)


def _boat(boat: BoatStatus, endurance_minutes: float) -> BoatMessage:
    return BoatMessage(
        name=boat.name,
        state=str(boat.state),
        reason=boat.reason,
        troubles=boat.troubles,
        position=_point(boat.position),
        home=_point(boat.home),
        heading=boat.heading,
        route=list(map(_point, boat.route)),
        battery=float(boat.battery),
        depth=float(boat.depth),
        endurance_minutes=float(endurance_minutes),
        minutes_left=float(boat.minutes_left),
        metres_left=float(boat.metres_left),
        metres_home=float(boat.metres_home),
        readings=[LatestReading(target=k, value=float(r.value), age=float(r.age)) for k, r in boat.readings.items()],
    )


def _outline(shape: BaseGeometry) -> list[Polygon]:
    return [Polygon(points=[Point32(x=x, y=y) for x, y in ring[:-1].tolist()]) for ring in shapes.rings(shape)]


def _point(point: Point | None) -> PointMessage:
    x, y = point or (math.nan, math.nan)
    return PointMessage(x=float(x), y=float(y))


def _number(value: float | None) -> float:
    return math.nan if value is None else float(value)
