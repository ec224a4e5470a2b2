import csv
import json
from dataclasses import replace
from datetime import timezone
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import rasterio
import shapely
from matplotlib.image import imread
from pyproj import Transformer

from aas_ros import AreaSearch, Regions
from aas_ros.io.areas.outlines import read_regions
from aas_ros.mission.outcome import Outcome, TargetOutcome
from aas_ros.mission.records import OBSTACLE, SHALLOWS, Mark
from aas_ros.mission.summary import estimate_of
from aas_ros.report import palette
from aas_ros.report.findings import Heading, Source, findings
from aas_ros.report.page import render_page
from aas_ros.report.results import answer, write_results
from aas_ros.runtime.runner import Runner
from aas_ros.settings import Settings, update
from aas_ros.sim.run import Simulation
from aas_ros.sim.world import World, for_simulation
from test.io.samples import FRAME, LAKE, aas, oxygen, refusal, regions, summary
from test.report.outcomes import NAMES, POINTS, on_a_grid, target, with_awkward_names, write_with_text


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    outcome, folder = on_a_grid(), tmp_path_factory.mktemp("results")
    write_results(outcome, folder)
    return outcome, folder


def table(folder):
    with (folder / "regions.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_every_file_carries_the_searchs_own_figures(written):
    outcome, folder = written
    search, found = outcome.targets[0].estimate, summary(folder)
    assert (found["flagged"], found["clear"]) == (search.flagged.sum(), search.clear.sum())
    assert found["flagged"] + found["clear"] + found["undecided"] == 15 and found["flagged"] > 0
    assert (found["readings"], found["minutes"], found["distance_m"]) == (66, 11, 1500)
    assert "recall" not in found
    for rows in (regions(folder), table(folder)):
        assert [row["verdict"] for row in rows] == list(search.verdicts)
        for key in ("mean", "std", "probability"):
            np.testing.assert_allclose([float(row[key]) for row in rows], getattr(search, key), rtol=1e-8)
    styles = [node.text for node in ElementTree.parse(folder / "regions.kml").iterfind(".//{*}styleUrl")]
    assert styles == [f"#{verdict}" for verdict in search.verdicts]


@pytest.mark.parametrize("name", ["regions.geojson", "regions.kml"])
def test_outlines_come_back_where_they_were_with_their_islands(tmp_path, name):
    outcome = on_a_grid(cell=150)
    write_results(outcome, tmp_path)
    shapes = read_regions(tmp_path / name)[1]
    assert (shapely.area(shapely.symmetric_difference(FRAME.project(shapes), outcome.regions.shapes)) < 0.5).all()
    assert len(shapes[0].interiors) == 1
    shell, hole = json.loads((tmp_path / "regions.geojson").read_text())["features"][0]["geometry"]["coordinates"]
    assert shapely.LinearRing(shell).is_ccw and not shapely.LinearRing(hole).is_ccw


def test_the_track_is_in_longitude_and_latitude(written):
    (feature,) = json.loads((written[1] / "track.geojson").read_text())["features"]
    line = FRAME.project(shapely.geometry.shape(feature["geometry"]))
    assert line.hausdorff_distance(shapely.LineString(POINTS)) < 0.01


def test_the_picture_shows_the_flags_in_the_north_east(written):
    pixels = imread(written[1] / "map.png")[:-70, :, :3]  # without the legend
    flagged, clear = (
        np.argwhere(np.abs(pixels - palette.rgb(c)).sum(2) < 0.01) for c in (palette.FLAGGED, palette.CLEAR)
    )
    (flag_row, flag_column), (clear_row, clear_column) = flagged.mean(0), clear.mean(0)
    assert flag_row < clear_row - 100 and flag_column > clear_column + 100


def test_awkward_names_stay_text_in_every_file(tmp_path):
    write_with_text(with_awkward_names(), tmp_path, " ".join(NAMES))
    assert [row["name"] for row in regions(tmp_path)] == NAMES == read_regions(tmp_path / "regions.kml")[0]
    assert [row["name"] for row in table(tmp_path)] == [NAMES[0], "'=1+1", NAMES[2], "'" + NAMES[3]]
    balloons = [node.text for node in ElementTree.parse(tmp_path / "regions.kml").iterfind(".//{*}description")]
    assert len(balloons) == 4 and not any("<" in balloon for balloon in balloons)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<script") == 1 and "<img" not in page


def test_several_targets_unreachable_regions_and_the_truth(tmp_path):
    outcome = on_a_grid()
    second = replace(target(outcome.regions, "algae", "µg/L", POINTS[:20], above=8.9), truth=np.full(15, 9.0))
    outcome = replace(outcome, targets=[*outcome.targets, second], unreachable=[14], keep_out=shapely.box(0, 0, 9, 9))
    page = write_results(outcome, tmp_path).read_text(encoding="utf-8")
    found, rows = summary(tmp_path), regions(tmp_path)
    assert found["flagged"] == sum(each["flagged"] for each in found["targets"].values())
    assert found["recall"] == second.estimate.flagged.mean() and found["wrong_share"] == 0
    assert [(row["target"], row["name"]) for row in rows if not row["reachable"]] == [("oxygen", "15"), ("algae", "15")]
    for words in (
        "Mean oxygen is below 6 mg/L",
        "Mean algae is above 8.9 µg/L",
        "cannot reach 1 region",
        "out of reach",
    ):
        assert words in page


@pytest.mark.parametrize(
    ("simulated", "zone", "words"),
    [
        (False, timezone.utc, "13 June 2024, 15:00 to 15:10 UTC"),
        (False, ZoneInfo("America/Chicago"), "10:00 to 10:10 CDT"),
        (False, None, "15:10 by the logger"),
        (True, None, "is a simulation"),
    ],
)
def test_the_page_says_when_the_survey_was(written, simulated, zone, words):
    assert words in render_page(findings(replace(written[0], simulated=simulated), Source(zone=zone)), Heading())


def test_a_warning_names_its_quantity_unless_it_is_about_all(written):
    first = replace(written[0].targets[0], warnings=["Too deep.", "Negative."])
    both = replace(written[0], targets=[first, replace(first, name="algae", warnings=["Too deep."])])
    assert answer(both).endswith("Warning: Too deep.\nWarning: oxygen: Negative.")


def test_a_share_of_part_of_a_lake_says_so(written):
    assert "% of the water (" in answer(written[0])
    assert "% of the surveyed water (" in answer(replace(written[0], lake=LAKE.buffer(500)))


def test_obstacles_and_shallows_are_on_the_map_and_changes_are_listed(written):
    marks = [Mark(0, "boat", OBSTACLE, 20, 30, 5), Mark(0, "boat", SHALLOWS, 150, 30, 10)]
    page = render_page(
        findings(replace(written[0], marks=marks, trips=2, revisions=["zone added"]), Source()), Heading()
    )
    assert page.count('class="mark"') == 2 and "</b> obstacle" in page and "</b> shallows" in page
    assert "in 2 trips" in page and "Changed during the survey: zone added." in page


def test_the_geotiff_has_the_estimate_in_its_place_and_nothing_on_land(written):
    with rasterio.open(written[1] / "estimate.tif") as raster:
        assert raster.descriptions == ("oxygen", "oxygen, standard deviation") and raster.units == ("mg/L", "mg/L")
        x, y = np.transpose([(180, 100), (20, 20), (150, 70), (110, 50)])
        latitude, longitude = FRAME.to_degrees(x, y)
        places = zip(*Transformer.from_crs(4326, raster.crs.to_wkt()).transform(latitude, longitude), strict=True)
        mean, std = np.transpose(list(raster.sample(places)))
    np.testing.assert_allclose(mean[:3], oxygen(x, y)[:3], atol=0.15)
    assert (std[:3] > 0).all() and np.isnan(mean[3])


@pytest.mark.parametrize("values", [[], [7.0], [7.0] * len(POINTS)], ids=["none", "one", "flat"])
def test_too_little_to_learn_from_still_gives_valid_files(tmp_path, values):
    grid = Regions.grid(LAKE, 40)
    search, points = AreaSearch(grid, below=6), POINTS[: len(values)]
    if values:
        search.tell(points, values)
    readings = np.column_stack([np.arange(len(values)), points, values])
    result = TargetOutcome("oxygen", "", estimate_of(search, LAKE), readings, points, np.zeros(len(values), bool))
    outcome = Outcome(FRAME, LAKE, grid, [result], {"boat": points})
    page = write_results(outcome, tmp_path).read_text(encoding="utf-8")
    assert summary(tmp_path)["flagged"] == 0 and len(regions(tmp_path)) == 15
    assert "nan" not in page.lower().split("</style>")[1]
    assert ("cannot tell" in answer(outcome)) == (len(values) < 2)


@pytest.mark.parametrize(
    "matrix",  # Machado, Oliveira and Fernandes (2009), at full severity
    [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ],
    ids=["protanopia", "deuteranopia", "tritanopia"],
)
def test_verdicts_differ_in_lightness_for_colour_blind_readers(matrix):
    linear = np.array([palette.rgb(colour) for colour in (palette.FLAGGED, palette.CLEAR, palette.UNDECIDED)]) ** 2.2
    lightness = 116 * np.cbrt((linear @ np.transpose(matrix)).clip(0, 1) @ [0.2126, 0.7152, 0.0722]) - 16
    assert (np.diff(lightness) > 10).all()


def test_a_missions_log_gives_its_report_a_plan_and_settings(tmp_path):
    world, log = World(update(for_simulation(Settings()), {"boat.endurance_minutes": 12})), tmp_path / "log"
    settings = replace(world.settings, log_dir=log)
    simulation = Simulation(world, lambda send: Runner.open(settings, world.site, send, simulated=True))
    write_results(simulation.run(), tmp_path / "live")
    simulation.runner.close()
    aas("report", log, "--title", "North Bay", "--out", tmp_path / "again")
    assert [row["verdict"] for row in regions(tmp_path / "again")] == [
        row["verdict"] for row in regions(tmp_path / "live")
    ]
    assert "North Bay" in (tmp_path / "again" / "report.html").read_text(encoding="utf-8")
    assert aas("plan", log, "--count", 3, "--out", tmp_path / "next").count("Stop ") == 3
    aas("compare", log, log, "--cell", 80, "--out", tmp_path / "change")
    assert {row["trend"] for row in regions(tmp_path / "change")} <= {"no clear change", "unknown"}
    assert summary(tmp_path / "change")["regions"] < summary(tmp_path / "live")["regions"] / 2
    assert summary(tmp_path / "change")["readings"] == summary(tmp_path / "live")["readings"]
    assert "is a simulation" in (tmp_path / "change" / "report.html").read_text(encoding="utf-8")
    assert "length_scale: " in aas("fit", log)
    assert "leave out --cell" in refusal("analyse", log, "--cell", 10, "--out", tmp_path / "no")
    assert "mission log" in refusal("report", tmp_path / "again" / "regions.csv", "--out", tmp_path / "no")
