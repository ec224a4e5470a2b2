"""The mission's results as ROS messages."""

import math
from array import array
from collections.abc import Iterable, Mapping

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point32, Polygon, PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from std_msgs.msg import Header

from aas_ros.core.regions import Regions
from aas_ros.mission.estimator import Verdicts
from aas_ros.mission.site import Point
from aas_ros.mission.status import Status
from aas_ros.msg import Region, RegionArray, SearchStatus
from aas_ros.ros.outputs import shapes


def grid_message(header: Header, raster: shapes.Raster, percent: np.ndarray) -> OccupancyGrid:
    grid = OccupancyGrid(header=header, data=array("b", np.rint(percent).astype(np.int8).tobytes()))
    grid.info.resolution, grid.info.width, grid.info.height = raster.resolution, raster.width, raster.height
    grid.info.origin.position.x, grid.info.origin.position.y = float(raster.x0), float(raster.y0)
    return grid


def probability_grid(header: Header, raster: shapes.Raster, probability: np.ndarray) -> OccupancyGrid:
    return grid_message(header, raster, np.append(100 * probability, -1)[raster.region])


def path_message(header: Header, route: Iterable[Point]) -> Path:
    poses = []
    for x, y in route:
        poses.append(PoseStamped(header=header))
        poses[-1].pose.position.x, poses[-1].pose.position.y = float(x), float(y)
    return Path(header=header, poses=poses)


class RegionMessages:
    """Builds the outlines once. Each message reuses them."""

    def __init__(self, regions: Regions, targets: Iterable[str]) -> None:
        outlines = [
            [Polygon(points=[Point32(x=x, y=y) for x, y in ring[:-1].tolist()]) for ring in shapes.rings(shape)]
            for shape in regions.shapes
        ]
        named = list(zip(regions.names, outlines, strict=True))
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


def status_message(header: Header, status: Status, verdicts: Mapping[str, Verdicts]) -> SearchStatus:
    counts = {
        verdict: sum(int((found.verdicts == verdict).sum()) for found in verdicts.values())
        for verdict in (Region.FLAGGED, Region.CLEAR, Region.UNDECIDED)
    }
    return SearchStatus(
        header=header,
        state=status.state,
        reason=status.reason,
        readings=status.readings,
        rejected=sum(status.rejected.values()),
        minutes=float(status.minutes),
        minutes_left=float(status.minutes_left),
        metres_left=float(status.metres_left),
        samples_left=math.inf if status.samples_left is None else float(status.samples_left),
        **counts,
    )


def diagnostic(name: str, level: bytes, message: str, values: Mapping[str, object]) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(name=name, level=level, message=message, hardware_id="aas_ros", values=pairs)
