"""What RViz is given to draw."""

from pathlib import Path

import numpy as np
import pytest
import shapely
import yaml
from visualization_msgs.msg import Marker

import test.ros.harness  # noqa: F401  # isort: split
from aas_ros import Regions
from aas_ros.mission.status import BoatStatus
from aas_ros.ros.launching.viewer import fitted_config
from aas_ros.ros.outputs import shapes
from aas_ros.ros.outputs.markers import LakeMarkers, numbered
from aas_ros.settings import Target
from test.ros.scene import Scene

LAKE = shapely.Polygon([(0, 0), (300, 20), (260, 110), (120, 90), (90, 200), (10, 170)]) - shapely.Point(75, 75).buffer(
    12
)


def signed_areas(corners):
    a, b, c = np.reshape(corners, (-1, 3, 2)).transpose(1, 0, 2)
    return ((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]) / 2


@pytest.mark.parametrize("shape", [LAKE, shapely.box(0, 0, 2, 1), LAKE | shapely.box(400, 0, 410, 10)])
def test_triangles_tile_a_shape_exactly_and_face_up(shape):
    corners = shapes.triangles(shape)
    assert signed_areas(corners).sum() == pytest.approx(shape.area)
    assert signed_areas(corners).min() > -1e-9
    assert shapely.union_all(shapely.polygons(corners.reshape(-1, 3, 2))).symmetric_difference(shape).area < 1e-6


def test_each_pixel_belongs_to_the_region_under_it():
    regions = Regions.grid(LAKE, 50)
    raster = shapes.Raster(regions)
    wet = raster.region >= 0
    assert wet[shapely.intersects_xy(LAKE.buffer(-1e-6), raster.x, raster.y)].all()
    assert shapely.intersects_xy(regions.shapes[raster.region[wet]], raster.x[wet], raster.y[wet]).all()


@pytest.mark.parametrize("readings", [0, 1, 5000])
def test_markers_obey_rviz_and_fill_exactly_the_flagged_regions(readings):
    regions, rng = Regions.grid(LAKE, 50), np.random.default_rng(0)
    verdicts = rng.choice(["flagged", "undecided"], len(regions))
    chart, rows = LakeMarkers("map", LAKE, regions, shapely.box(20, 20, 30, 30)), rng.uniform(0, 90, (readings, 3))
    boat = BoatStatus("boat", "searching", "", (5.0, 5.0), None, [(5.0, 5.0)], 1, 1, [], {})
    markers = chart.verdicts(Target("oxygen", below=5), verdicts)
    markers = numbered([*markers, *chart.readings(rows), *chart.boat(boat, rows[:, :2])])

    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    for marker in (marker for marker in markers if marker.action == Marker.ADD):
        assert marker.header.frame_id == "map" and marker.color.a > 0
        assert np.isfinite([(point.x, point.y) for point in marker.points]).all()
        assert len(marker.colors) in (0, len(marker.points))
        if marker.type == Marker.TRIANGLE_LIST:
            assert marker.points and len(marker.points) % 3 == 0
            assert marker.scale.x == marker.scale.y == marker.scale.z == 1
    named = {marker.ns: marker for marker in markers}
    assert named["clear"].action == Marker.DELETE
    drawn = signed_areas([(point.x, point.y) for point in named["flagged"].points]).sum()
    assert drawn == pytest.approx(shapely.area(regions.shapes[verdicts == "flagged"]).sum(), rel=0.01)


def test_rviz_looks_at_the_lake_and_subscribes_to_latched_topics_in_its_own_namespace(ros):
    mission = Scene(ros, map_frame="lake").mission
    config = yaml.safe_load(fitted_config(Path(__file__).parents[2] / "config" / "search.rviz", mission, False))
    view = config["Visualization Manager"]["Views"]["Current"]
    assert (view["X"], view["Y"]) == pytest.approx((30, 20), abs=0.01) and 2 < view["Scale"] < 4
    assert config["Visualization Manager"]["Global Options"]["Fixed Frame"] == "lake"
    topics = [display["Topic"] for display in config["Visualization Manager"]["Displays"]]
    assert {topic["Value"] for topic in topics} >= {"area_search_node/probability", "area_search_node/markers"}
    assert {topic["Durability Policy"] for topic in topics} == {"Transient Local"}
