"""What RViz is given to draw."""

import math
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
import yaml

from test.ros.harness import LATCHED  # isort: split

from rclpy.serialization import serialize_message
from visualization_msgs.msg import Marker, MarkerArray

from aas_ros import Regions
from aas_ros.mission.records import OBSTACLE, SHALLOWS, Mark
from aas_ros.mission.status import BoatStatus
from aas_ros.ros.launching.viewer import fitted_config
from aas_ros.ros.outputs import shapes
from aas_ros.ros.outputs.display import announce_frame
from aas_ros.ros.outputs.markers import LakeMarkers
from aas_ros.ros.outputs.pen import Pen, numbered
from aas_ros.ros.outputs.picture import Picture
from aas_ros.settings import Target, parse, update
from test.ros.scene import Scene

LAKE = shapely.Polygon([(0, 0), (300, 20), (260, 110), (120, 90), (90, 200), (10, 170)]) - shapely.Point(75, 75).buffer(
    12
)
BOAT = BoatStatus("boat", "searching", "", (5.0, 5.0), None, [(5.0, 5.0)], 1, 1, [], {})


def signed_areas(corners):
    a, b, c = np.reshape(corners, (-1, 3, 2)).transpose(1, 0, 2)
    return ((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]) / 2


def covered(corners):
    return shapely.union_all(shapely.polygons(np.reshape(corners, (-1, 3, 2))))


def places(marker):
    return np.array([(point.x, point.y) for point in marker.points])


@pytest.mark.parametrize("shape", [LAKE, shapely.box(0, 0, 2, 1), LAKE | shapely.box(400, 0, 410, 10)])
def test_triangles_tile_a_shape_exactly_and_face_up(shape):
    corners = shapes.triangles(shape)
    assert signed_areas(corners).sum() == pytest.approx(shape.area)
    assert signed_areas(corners).min() > -1e-9
    assert covered(corners).symmetric_difference(shape).area < 1e-6


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_joined_tiles_cover_just_the_chosen_regions(share):
    cells = Regions.grid(LAKE, 13.7).shapes
    chosen = np.random.default_rng(1).random(len(cells)) < share
    corners = shapes.Tiles(cells, 0.0).triangles(chosen)
    assert (signed_areas(corners) > -1e-9).all()
    assert covered(corners).symmetric_difference(shapely.union_all(cells[chosen])).area < 0.1


def test_a_grids_borders_are_one_line_per_row_and_column_and_other_regions_keep_theirs():
    square = shapely.box(0, 0, 1000, 1000)
    ends = shapes.Tiles(Regions.grid(square, 20).shapes, 0.5).borders(square).reshape(-1, 2, 2)
    assert len(ends) == 2 * 49 and set(shapely.length(shapely.linestrings(ends))) == {1000}
    bay = shapely.Polygon([(0, 0), (300, 0), (0, 400)])
    assert shapely.length(shapely.linestrings(shapes.Tiles(np.array([bay]), 0.5).borders(square))) == 500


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
    lake, rows = LakeMarkers("map", LAKE, regions), rng.uniform(0, 90, (readings, 3))
    markers = [
        *lake.verdicts(Target("pH", below=6, above=9), verdicts),
        *lake.readings(rows),
        *lake.hazards(shapely.box(20, 20, 30, 30), []),
        lake.track("boat", rows[:, :2]),
        *lake.boat(BOAT, rows[:3, :2].tolist()),
    ]

    assert len({(marker.ns, marker.id) for marker in numbered(markers)}) == len(markers)
    for marker in (marker for marker in markers if marker.action == Marker.ADD):
        assert marker.header.frame_id == "map" and marker.color.a > 0 and marker.scale.x > 0
        assert np.isfinite(places(marker)).all()
        assert len(marker.colors) in (0, len(marker.points))
        if marker.type == Marker.TRIANGLE_LIST:
            assert marker.points and len(marker.points) % 3 == 0
            assert marker.scale.x == marker.scale.y == marker.scale.z == 1
    named = {marker.ns: marker for marker in markers}
    assert named["clear"].action == named["obstacle"].action == Marker.DELETE
    assert "pH outside 6 to 9" in {marker.text for marker in markers}
    drawn = signed_areas(places(named["flagged"])).sum()
    assert drawn == pytest.approx(shapely.area(regions.shapes[verdicts == "flagged"]).sum(), rel=0.01)


@pytest.mark.parametrize(("text", "drawn"), [("20 µg/L", "20 ug/L"), ("25 °C", "25 deg C"), ("trübe m³", "trube m3")])
def test_text_is_spelled_in_the_letters_that_rviz_has(text, drawn):
    assert Pen("map", LAKE).write("legend", text, 0, 0, 3).text == drawn


class Watched:
    """A `Picture` of a mission made by hand, and what a subscriber sees of it."""

    def __init__(self, ros):
        self.settings = parse({"targets": ["oxygen"], "oxygen.below": 5})
        self.site = SimpleNamespace(lake=LAKE, regions=Regions.grid(LAKE, 20), keep_out=None)
        self.verdicts, self.history, self._ros = {}, self.history_of(2000), ros
        self.picture = Picture(ros.add_node("search"), self)

    @staticmethod
    def history_of(count):
        rows = np.random.default_rng(0).uniform(0, 200, (count, 4))
        return SimpleNamespace(accepted=count, marks=[], track=lambda _: rows[:, 1:3], readings=lambda _: rows)

    def join(self):
        """What RViz would hold by (namespace, id), were it opened now."""
        seen = self._ros.watch(MarkerArray, "/search/markers", LATCHED)
        self._ros.wait_for(lambda: len(seen) == 2, "the last message of each publisher")
        return {(marker.ns, marker.id): marker for each in seen for marker in each.markers}


def test_markers_stay_under_100_kbit_a_second_and_the_boat_still_moves(ros):
    watched = Watched(ros)
    seen = ros.watch(MarkerArray, "/search/markers", LATCHED)
    ros.wait_for(lambda: ros.node.count_publishers("/search/markers") == 2, "the publishers")
    for step in range(240):
        watched.picture.update([replace(BOAT, position=(step / 4, 5.0))], step / 4, urgent=step == 239)
        ros.executor.spin_once(timeout_sec=0)

    def whole_pictures():
        return [each for each in seen if each.markers[0].ns == "borders"]

    ros.wait_for(lambda: whole_pictures() and places(whole_pictures()[-1].markers[-1]).min(0)[0] > 54, "the last one")
    before_the_last = sum(len(serialize_message(each)) for each in seen) - len(serialize_message(whole_pictures()[-1]))
    assert 8 * before_the_last / 60 < 100_000
    assert len(whole_pictures()) >= 3 and len(seen) - len(whole_pictures()) >= 60


def test_a_late_viewer_sees_marks_and_the_zones_and_limits_of_a_reload_and_nothing_of_an_old_survey(ros):
    watched = Watched(ros)
    watched.picture.update([BOAT], 0.0, False)
    watched.history.marks += [Mark(1, "boat", OBSTACLE, 50, 30, 10), Mark(2, "boat", SHALLOWS, 200, 60, 15)]
    watched.site = SimpleNamespace(**vars(watched.site) | {"keep_out": shapely.box(20, 100, 40, 130)})
    watched.settings = update(watched.settings, {"oxygen.below": 4})
    watched.picture.update([replace(BOAT, position=(100.0, 50.0))], 100.0, False)

    before = watched.join()
    outlined = {name: shapely.MultiPoint(places(before[name, 0])).bounds for name in (OBSTACLE, SHALLOWS, "keep_out")}
    assert outlined == {OBSTACLE: (40, 20, 60, 40), SHALLOWS: (185, 45, 215, 75), "keep_out": (20, 100, 40, 130)}
    assert {"oxygen below 4", "obstacle", "shallows", "keep out"} <= {marker.text for marker in before.values()}
    assert math.dist(places(before["boat/hull", 0]).mean(0), (100, 50)) < 5

    watched.history = watched.history_of(0)
    watched.picture.update([replace(BOAT, position=None)], 200.0, False)
    after = watched.join()
    assert after.keys() == before.keys()
    gone = (OBSTACLE, SHALLOWS, "readings", "boat/track", "boat/latest", "boat/hull")
    assert {after[name, 0].action for name in gone} == {Marker.DELETE}


def test_the_map_frame_is_known_to_tf(ros):
    tf2_messages = pytest.importorskip("tf2_msgs.msg", reason="`make test` builds a stand-in for tf2_msgs")
    announce_frame(ros.add_node("search", namespace="north"), "lake")
    seen = ros.watch(tf2_messages.TFMessage, "/tf_static", LATCHED)
    (transform,) = ros.wait_for(lambda: seen, "the transform")[0].transforms
    assert (transform.header.frame_id, transform.child_frame_id) == ("lake", "north/search")
    assert transform.transform.rotation.w == 1


def test_rviz_looks_at_the_lake_and_subscribes_to_latched_topics_in_its_own_namespace(ros):
    mission = Scene(ros, map_frame="lake").mission
    config = yaml.safe_load(fitted_config(Path(__file__).parents[2] / "config" / "search.rviz", mission, False))
    view = config["Visualization Manager"]["Views"]["Current"]
    middle, half_height = view["Focal Point"], view["Distance"] * math.tan(math.pi / 8)
    assert middle["X"] == pytest.approx(30, abs=0.01)
    assert -150 < middle["Y"] - half_height < -110 and 112 < middle["Y"] + half_height < 150  # the legend and the title
    assert config["Visualization Manager"]["Global Options"]["Fixed Frame"] == "lake"
    topics = [display["Topic"] for display in config["Visualization Manager"]["Displays"]]
    assert {topic["Value"] for topic in topics} >= {"area_search_node/probability", "area_search_node/markers"}
    assert {topic["Durability Policy"] for topic in topics} == {"Transient Local"}
