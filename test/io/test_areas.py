import json
import zipfile

import numpy as np
import pyogrio.raw
import pyproj
import pytest
import shapely

from aas_ros import InputError
from aas_ros.io.areas.outlines import read_area, read_regions
from aas_ros.mission.geo import Frame
from test.io.samples import FRAME, ISLAND, LAKE, write, write_geojson

SHORE = shapely.Polygon(LAKE.exterior)
DEGREES = FRAME.unproject(LAKE)
UTM = shapely.transform(
    DEGREES, lambda p: np.column_stack(pyproj.Transformer.from_crs(4326, 32616, always_xy=True).transform(*p.T))
)


def assert_is(area, local):
    assert FRAME.project(area).symmetric_difference(local).area < 1


def latitude_first(polygon):
    return [[lat, lon] for lon, lat in FRAME.unproject(polygon).exterior.coords[:-1]]


def kml(body):
    return f'<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2"><Folder>{body}</Folder></kml>'


def coordinates(ring):
    return f"<coordinates>{' '.join(f'{x}, {y},0' for x, y in ring.coords)}</coordinates>"


KML = kml(
    "<Placemark><name>Dock</name><Point><coordinates>-89.5,46.25</coordinates></Point></Placemark>"
    f"<Placemark><name>Lake</name><Polygon><outerBoundaryIs><LinearRing>{coordinates(DEGREES.exterior)}</LinearRing>"
    f"</outerBoundaryIs><innerBoundaryIs><LinearRing>{coordinates(DEGREES.interiors[0])}</LinearRing>"
    "</innerBoundaryIs></Polygon></Placemark>"
)


def write_gis(path, crs="EPSG:32616"):
    names = [np.array(["Étang"], object)]
    pyogrio.raw.write(path, shapely.to_wkb([UTM]), names, ["NAME"], geometry_type="Polygon", crs=crs, encoding="UTF-8")
    return path


def test_geojson_in_degrees_or_a_declared_system(tmp_path):
    assert_is(read_area(write_geojson(tmp_path / "a.geojson", ("Lake", LAKE))), LAKE)
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32616"}}
    assert_is(read_area(write_geojson(tmp_path / "b.JSON", ("Lake", UTM), local=False, crs=crs)), LAKE)
    assert_is(read_area(write(tmp_path / "bare.geojson", [shapely.to_geojson(DEGREES)], "utf-16")), LAKE)


def test_kml_and_kmz(tmp_path):
    assert_is(read_area(write(tmp_path / "a.kml", [KML], "utf-8-sig")), LAKE)
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.writestr("doc.kml", KML)
    assert_is(read_area(tmp_path / "a.kmz"), LAKE)


def test_a_shore_traced_as_a_closed_line(tmp_path):
    text = kml(f"<Placemark><LineString>{coordinates(DEGREES.exterior)}</LineString></Placemark>")
    assert_is(read_area(write(tmp_path / "a.kml", [text])), SHORE)


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg"])
def test_gis_files_are_unprojected(tmp_path, name):
    assert_is(read_area(write_gis(tmp_path / name)), LAKE)
    assert read_regions(tmp_path / name)[0] == ["Étang"]


def test_a_zipped_shapefile_and_one_without_its_projection(tmp_path):
    write_gis(tmp_path / "a.shp")
    with zipfile.ZipFile(tmp_path / "lake.zip", "w") as archive:
        for part in tmp_path.glob("a.*"):
            archive.write(part, part.name)
    assert_is(read_area(tmp_path / "lake.zip"), LAKE)
    (tmp_path / "a.prj").unlink()
    with pytest.raises(InputError, match=r"not in degrees.*\.prj"):
        read_area(tmp_path / "a.shp")


def test_a_plan_gives_its_fence_without_exclusion_zones(tmp_path):
    survey, centre = shapely.box(10, 10, 60, 60), FRAME.to_degrees(160, 90)
    fence = {
        "polygons": [
            {"inclusion": True, "polygon": latitude_first(SHORE)},
            {"inclusion": False, "polygon": latitude_first(ISLAND)},
        ],
        "circles": [{"inclusion": False, "circle": {"center": centre, "radius": 10}}],
    }
    plan = {"geoFence": fence, "mission": {"items": [{"command": 16}, {"polygon": latitude_first(survey)}]}}
    path = write(tmp_path / "a.plan", [json.dumps(plan)])
    assert_is(read_area(path), LAKE.difference(shapely.Point(160, 90).buffer(10, quad_segs=32)))
    assert_is(read_area(path, "Survey"), survey)


@pytest.mark.parametrize("form", ["{} {}", "{},{}", "{}\t{}", "{}, {}"])
def test_a_mission_planner_polygon(tmp_path, form):
    lines = [form.format(*corner).replace("-", "−") for corner in latitude_first(SHORE)]
    assert_is(read_area(write(tmp_path / "a.poly", ["#saved by Mission Planner", *lines, ""])), SHORE)


@pytest.mark.parametrize(("water", "land"), [("", ""), ("Lake", "Lake"), ("Lake", ""), ("Island Lake", "Big island")])
def test_an_island_drawn_as_its_own_polygon_is_land(tmp_path, water, land):
    assert_is(read_area(write_geojson(tmp_path / "a.geojson", (land, ISLAND), (water, SHORE))), LAKE)


def test_an_unclear_choice_is_listed_and_can_be_made(tmp_path):
    basin = shapely.box(-500, -500, 500, 500)
    path = write_geojson(tmp_path / "a.geojson", ("Watershed", basin), ("Long Island Pond", LAKE))
    with pytest.raises(InputError, match=r"'Watershed', 'Long Island Pond'.*--area-name"):
        read_area(path)
    with pytest.raises(InputError, match="no polygon named 'Pond'"):
        read_area(path, "Pond")
    assert_is(read_area(path, "long island pond"), LAKE)
    assert_is(read_area(path, "all"), basin.difference(SHORE))


def test_regions_keep_their_order_and_get_distinct_names(tmp_path):
    boxes = [shapely.box(20 * i, 0, 20 * i + 10, 10) for i in range(4)]
    path = write_geojson(tmp_path / "a.geojson", *zip(["Bay", None, "Bay", "In\nlet"], boxes, strict=True))
    names, shapes = read_regions(path)
    assert names == ["Bay (1)", "Region 2", "Bay (2)", "In let"]
    for shape, box in zip(shapes, boxes, strict=True):
        assert_is(shape, box)


def test_a_ring_that_only_touches_itself_is_mended(tmp_path):
    ring = shapely.Polygon([(0, 0), (90, 0), (90, 90), (45, 90), (60, 60), (30, 60), (45, 90), (0, 90)])
    assert not ring.is_valid
    assert_is(read_area(write_geojson(tmp_path / "a.geojson", ("", ring))), shapely.make_valid(ring))


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (shapely.Polygon([(1, 45), (1.02, 45.01), (1.02, 45), (1, 45.02)]), "crosses itself near latitude 45.0"),
        (shapely.Polygon([(1, 45), (1.5, 45), (2, 45)]), "encloses no area"),
        (shapely.box(33.8, -118.4, 33.9, -118.3), "swapped"),
        (UTM, "not in degrees"),
        (shapely.box(0, 0, 80, 60), "spans more than"),
        (shapely.box(1, 45, 1e308, 46), "not a position"),
        (shapely.Point(1, 45), "holds no polygon"),
        (shapely.Polygon(), "holds no polygon"),
    ],
)
def test_a_bad_outline_gets_one_line(tmp_path, shape, cause):
    with pytest.raises(InputError, match=cause) as error:
        read_area(write_geojson(tmp_path / "a.geojson", ("", shape), local=False))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("suffix", ["geojson", "kml", "kmz", "shp", "gpkg", "plan", "poly", "dwg"])
@pytest.mark.parametrize("content", ["", "[1, 2]", "not a map"])
def test_a_damaged_file_is_named(tmp_path, suffix, content):
    (tmp_path / f"lake.{suffix}").write_text(content)
    with pytest.raises(InputError, match=f"lake.{suffix}"):
        read_area(tmp_path / f"lake.{suffix}")


def test_the_public_outlines(shared_data):
    lake = read_area(shared_data / "areas" / "vassiviere.geojson")
    assert sum(len(part.interiors) for part in lake.geoms) == 8
    fence = read_area(shared_data / "areas" / "qgroundcontrol_fence.plan")
    assert fence.bounds == (-118.39468, 33.8096411, -118.39305, 33.81099)


@pytest.mark.parametrize("name", [None, "Mirror Lake", "all"])
@pytest.mark.parametrize("rock", [ISLAND, shapely.box(0, 40, 30, 60), shapely.box(-5, 40, 30, 60)], ids=range(3))
def test_any_shape_in_the_water_is_land(tmp_path, caplog, name, rock):
    path = write_geojson(tmp_path / "a.geojson", ("Big Rock", rock), ("Mirror Lake", SHORE))
    assert_is(read_area(path, name), SHORE.difference(rock))
    assert caplog.messages == [f"{path}: 1 shape is taken as land: 'Big Rock'."]


def test_names_that_do_not_tell_lake_from_watershed_are_asked_about(tmp_path):
    path = write_geojson(tmp_path / "a.geojson", ("Serre", ISLAND), ("Vassivière", SHORE))
    with pytest.raises(InputError, match="'Serre', 'Vassivière'; name the water"):
        read_area(path)
    assert_is(read_area(path, "Vassivière"), LAKE)


def test_overlapping_pieces_and_second_drawings_are_water(tmp_path):
    pieces = [shapely.box(0, 0, 150, 120), shapely.box(120, 0, 200, 120), shapely.box(0.1, 0.1, 150, 120)]
    assert_is(read_area(write_geojson(tmp_path / "a.geojson", *(("Lake", piece) for piece in pieces))), SHORE)


def test_every_shape_that_is_not_used_is_named(tmp_path, caplog):
    crossed = shapely.Polygon([(900, 0), (990, 90), (990, 0), (900, 99)])
    others = [("Tarn", crossed), ("Dock", shapely.Point(1, 1)), ("Transect", shapely.LineString([(1, 1), (50, 50)]))]
    assert_is(read_area(write_geojson(tmp_path / "a.geojson", ("Lake", LAKE), *others), "Lake"), LAKE)
    assert [message.rpartition(": ")[2] for message in caplog.messages] == ["'Tarn'.", "'Dock', 'Transect'."]


ROUND = FRAME.unproject(shapely.Point(100, 60).buffer(20)).exterior
OPEN = shapely.LineString(ROUND.coords[:-2])


@pytest.mark.parametrize(
    "island",
    [
        f"<LinearRing>{coordinates(OPEN)}</LinearRing>",
        f"<MultiGeometry><LinearRing>{coordinates(ROUND)}</LinearRing></MultiGeometry>",
        f"<LineString><tessellate>1</tessellate>{coordinates(OPEN)}</LineString>",
    ],
    ids=["ring", "ring in a group", "path"],
)
def test_kml_as_google_earth_saves_it(tmp_path, island):
    shore = f"<LinearRing>{coordinates(DEGREES.exterior)}</LinearRing>"
    lake = f"<Polygon><outerBoundaryIs>{shore}</outerBoundaryIs></Polygon>"
    marks = f"<Placemark><name>Untitled Polygon</name><gx:drawOrder>1</gx:drawOrder>{lake}</Placemark>"
    marks += f"<Placemark><name>Hog</name>{island.replace(',0 ', ',0' + chr(10) + chr(9))}</Placemark>"
    text = kml(f'<Document xsi:schemaLocation="a b"><atom:link href="c"/>{marks}</Document>')
    water = FRAME.project(read_area(write(tmp_path / "a.kml", [text])))
    assert water.area == pytest.approx(SHORE.area - np.pi * 20**2, abs=10)


def test_a_lake_is_picked_by_any_field_of_a_shapefile_in_a_folder_of_a_zip(tmp_path):
    shapes = shapely.to_wkb([shapely.box(-89.4, 46, -89.3, 46.1), DEGREES])
    fields = [np.array(each, object) for each in (["Cedar", None], ["Cedar Lake", "Alder Lake"], ["W1", "W2"])]
    pyogrio.raw.write(
        tmp_path / "a.shp", shapes, fields, ["NAME", "WATERBODY", "CODE"], geometry_type="Polygon", crs="EPSG:4326"
    )
    with zipfile.ZipFile(tmp_path / "lakes.zip", "w") as archive:
        for part in tmp_path.glob("a.*"):
            archive.write(part, f"State lakes/Shape/{part.name}")
            archive.writestr(f"__MACOSX/State lakes/Shape/._{part.name}", "resource fork")
    for name in ("alder lake", "W2"):
        assert_is(read_area(tmp_path / "lakes.zip", name), LAKE)


@pytest.mark.parametrize(
    "shape",
    [
        shapely.Polygon([(179.99, -17), (-179.99, -17), (-179.99, -16.99), (179.99, -16.99)]),
        shapely.MultiPolygon([shapely.box(179.99, -17, 180, -16.99), shapely.box(-180, -17, -179.99, -16.99)]),
        shapely.box(179.99, -17, 180.01, -16.99),
    ],
    ids=["wrapped", "cut", "past 180"],
)
def test_an_outline_across_the_180th_meridian(tmp_path, shape):
    lake = read_area(write_geojson(tmp_path / "a.geojson", ("", shape), local=False))
    frame = Frame.around(lake)
    local = frame.project(lake)
    assert local.geom_type == "Polygon" and local.area == pytest.approx(2130 * 1107, rel=0.01)
    assert frame.unproject(local).area == pytest.approx(2e-4, rel=1e-3)


def test_documents_past_the_limits_get_one_line(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="nested too deeply"):
        read_area(write(tmp_path / "a.geojson", ['{"coordinates": ' + "[" * 50_000 + "]" * 50_000 + "}"]))
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    with pytest.raises(InputError, match=r"cannot be read as a \.kml"):
        read_area(write(tmp_path / "a.kml", [f'<!DOCTYPE kml [<!ENTITY e0 "{"a" * 999}">{entities}]><kml>&e10;</kml>']))
    with zipfile.ZipFile(tmp_path / "a.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.kml", " " * 3_000_000)
    monkeypatch.setattr("aas_ros.io.areas.formats.MAX_DOCUMENT_BYTES", 1e6)
    with pytest.raises(InputError, match="expands to 3 MB; the limit is 1 MB"):
        read_area(tmp_path / "a.kmz")
