import csv
import json

import numpy as np
import pytest
import shapely
import yaml

from aas_ros.io.mission_file import read_mission
from aas_ros.runtime.loading import load_site
from aas_ros.survey.analysis import read_earlier
from test.io.samples import FRAME, LAKE, aas, oxygen, refusal, regions, stamp, summary, survey, write
from test.io.samples import write_geojson as geojson
from test.io.samples import write_survey as write_table
from test.io.test_tracks import write_bag

QUESTION = ("--value", "oxygen", "--below", 6)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    return write_table(folder / "survey.csv"), geojson(folder / "lake.geojson", ("Lake", LAKE))


@pytest.fixture(scope="module")
def result(files, tmp_path_factory):
    out = tmp_path_factory.mktemp("result")
    aas("analyse", files[0], *QUESTION, "--area", files[1], "--cell", 40, "--out", out)
    return out


def true_means(folder):
    x, y = np.mgrid[0.5:200, 0.5:120]
    features = json.loads((folder / "regions.geojson").read_text())["features"]
    shapes = [FRAME.project(shapely.geometry.shape(feature["geometry"])) for feature in features]
    return np.array([oxygen(x, y)[shapely.contains_xy(shape, x, y)].mean() for shape in shapes if shape.area > 9])


def assert_true_verdicts(folder):
    rows = [row for row in regions(folder) if row["area_m2"] > 9]
    truth, verdicts = true_means(folder), np.array([row["verdict"] for row in rows])
    np.testing.assert_allclose([row["mean"] for row in rows], truth, atol=0.25)
    assert (truth[verdicts == "flagged"] < 6).all() and (truth[verdicts == "clear"] > 6).all()
    assert (verdicts[truth < 5.5] == "flagged").all() and (truth < 5.5).any()


def test_a_survey_gives_the_true_verdicts_in_the_right_places(result):
    assert_true_verdicts(result)
    found = summary(result)
    assert found["readings"] == len(survey()[0])
    assert found["distance_m"] == pytest.approx(1240, abs=10)
    assert found["minutes"] == pytest.approx(20.7, abs=0.1)
    assert found["targets"]["oxygen"]["moment"].startswith("2024-06-13T15:10")


def test_a_messy_copy_gives_the_same_verdicts_and_counts_what_it_drops(files, result, tmp_path):
    rows = [f"{stamp(t, '%d.%m.%Y;%H:%M:%S')};{a};{b};{v}" for t, a, b, v in zip(*survey(), strict=True)]
    _, latitude, longitude, _ = (column[100] for column in survey())
    faults = [f"{latitude};{longitude};{value}" for value in ("-9999", "NA", "55", "0")]
    faults += ["0;0;9", "47.1;-89.5;9"]
    rows += [f"{stamp(201 + 2 * n, '%d.%m.%Y;%H:%M:%S')};{fault}" for n, fault in enumerate(faults)]
    rows = [row[:10] + row[10:].replace(".", ",") for row in rows[::-1]]
    path = write(tmp_path / "a.csv", ["Étang", "DATE;TIME;LAT;LON;OXYGEN", *rows, "Mean;;;;8,1"], "cp1252")
    aas("analyse", path, *QUESTION, "--area", files[1], "--cell", 40, "--out", tmp_path / "out")
    for row, wanted in zip(regions(tmp_path / "out"), regions(result), strict=True):
        assert (row["verdict"], row["mean"]) == (wanted["verdict"], pytest.approx(wanted["mean"], abs=0.01))
    rejected = summary(tmp_path / "out")["targets"]["OXYGEN"]["rejected"]
    doubtful = summary(tmp_path / "out")["targets"]["OXYGEN"]["doubtful"]
    assert sum(rejected.values()) + doubtful == len(faults) and {"GPS glitch", "impossible value"} <= set(rejected)


def test_the_cleaned_readings_can_be_analysed_again(files, result, tmp_path):
    aas("analyse", result / "cleaned.csv", *QUESTION, "--area", files[1], "--cell", 40, "--out", tmp_path)
    assert [row["verdict"] for row in regions(tmp_path)] == [row["verdict"] for row in regions(result)]
    assert summary(tmp_path)["targets"]["oxygen"]["unit"] == "mg/L"


def test_without_an_outline_the_area_hugs_the_track_and_ignores_wild_fixes(tmp_path):
    path = write_table(tmp_path / "a.csv")
    path.write_text(path.read_text() + f"{stamp(301)},46.26,-89.5,8\n{stamp(9999)},12.5,100,8\n")
    assert "No outline was given" in aas("analyse", path, *QUESTION, "--out", tmp_path / "out")
    rows = regions(tmp_path / "out")
    assert 50 < len(rows) < 200
    assert sum(row["area_m2"] for row in rows) == pytest.approx(200 * 112, rel=0.1)


def test_soundings_with_no_time_or_order_are_merged_by_place(files, tmp_path):
    x, y = np.random.default_rng(1).uniform((0, 0), (200, 120), (8000, 2)).T
    rows = (f"{b:.7f},{a:.7f},{v:.3f}" for a, b, v in zip(*FRAME.to_degrees(x, y), oxygen(x, y), strict=True))
    path = write(tmp_path / "a.csv", ["lon,lat,oxygen", *rows])
    aas("analyse", path, *QUESTION, "--area", files[1], "--cell", 40, "--out", tmp_path / "out")
    assert_true_verdicts(tmp_path / "out")
    assert summary(tmp_path / "out")["distance_m"] == 0
    assert json.loads((tmp_path / "out" / "track.geojson").read_text())["features"] == []


def test_a_track_too_long_for_segments_is_merged_by_place(files, tmp_path):
    seconds = np.arange(12_000) * 4
    x, y = 100 + 98 * np.sin(seconds / 61), 60 + 58 * np.sin(seconds / 97)
    rows = zip(seconds, *FRAME.to_degrees(x, y), oxygen(x, y), strict=True)
    path = write(tmp_path / "a.csv", ["time,lat,lon,oxygen", *(",".join(map(str, row)) for row in rows)])
    aas("analyse", path, *QUESTION, "--area", files[1], "--cell", 40, "--out", tmp_path / "out")
    assert_true_verdicts(tmp_path / "out")


def test_a_probe_stuck_from_the_start_flags_nothing(tmp_path):
    rows = (f"{stamp(t)},{a},{b},5.37" for t, a, b, _ in zip(*survey(), strict=True))
    path = write(tmp_path / "a.csv", ["time,lat,lon,oxygen", *rows])
    aas("analyse", path, *QUESTION, "--out", tmp_path / "out")
    assert {row["verdict"] for row in regions(tmp_path / "out")} == {"undecided"}


def test_a_buoy_gives_a_line_or_no_verdict(files, tmp_path):
    rows = (f"{stamp(900 * n)},46.2505,-89.4995,{3 + n % 7 / 10}" for n in range(200))
    path = write(tmp_path / "a.csv", ["time,lat,lon,oxygen", *rows])
    assert "only one position" in refusal("analyse", path, *QUESTION, "--out", tmp_path / "out")
    assert "cannot tell" in aas("analyse", path, *QUESTION, "--area", files[1], "--out", tmp_path / "out")


def test_a_mission_file_supplies_the_area_the_limit_and_a_bags_topic(files, result, tmp_path):
    target = {"below": 6, "unit": "mg/L", "topic": "/boat/exo", "code": 212}
    parameters = {"area": {"file": str(files[1]), "cell": 40}, "targets": ["oxygen", "ph"], "ph": {"above": 9}}
    mission = write(tmp_path / "m.yaml", [yaml.dump({"/**": {"ros__parameters": parameters | {"oxygen": target}}})])
    assert "has no column 'ph'" in refusal("analyse", files[0], "--mission", mission, "--out", tmp_path / "a")
    aas("analyse", files[0], "--mission", mission, "--name", "oxygen", "--out", tmp_path / "a")
    assert regions(tmp_path / "a") == regions(result)
    bag = write_bag(tmp_path / "bag")
    line = refusal("analyse", bag, "--mission", mission, "--name", "oxygen", "--out", tmp_path / "b")
    assert ", -89.5000, outside the area around 46.25" in line


def test_fitted_settings_paste_into_a_mission_that_starts_from_the_survey(files, tmp_path):
    printed = aas("fit", files[0], "--value", "oxygen", "--area", files[1])
    printed = "\n".join(line for line in printed.splitlines() if not line.startswith("Note: "))
    head = ["/**:", "  ros__parameters:", f"    area: {{file: {files[1]}}}", "    targets: [oxygen]"]
    mission = write(tmp_path / "m.yaml", [*head, printed, "      below: 6", f"      earlier_file: {files[0]}"])
    settings = read_mission(mission)
    (target,), site = settings.targets, load_site(settings)
    assert 20 < target.model.length_scale < 400 and target.model.noise_std < 0.1 and target.model.mean is None
    (hint,) = site.area.hints
    longitude, latitude, values = np.transpose(hint.rows)
    np.testing.assert_allclose(values, oxygen(*FRAME.to_local(latitude, longitude)), atol=0.1)
    with pytest.raises(ValueError, match=r"no header.*cleaned\.csv"):
        list(read_earlier(write(tmp_path / "bare.csv", ["1,2,3", "4,5,6"]), "3", target, site))


def test_fit_refuses_too_few_places(tmp_path):
    path = write(tmp_path / "a.csv", ["lat,lon,oxygen", "46.25,-89.5,3", "46.251,-89.5,4", "46.25,-89.501,5"])
    assert "too few places" in refusal("fit", path, "--value", "oxygen")


def test_an_earlier_result_and_the_inputs_are_not_overwritten(files, result, tmp_path):
    assert "--overwrite" in refusal("analyse", files[0], *QUESTION, "--out", result)
    bays = geojson(tmp_path / "regions.geojson", ("Bay", LAKE))
    assert "would replace" in refusal(
        "analyse", files[0], *QUESTION, "--regions", bays, "--out", tmp_path, "--overwrite"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--value", "oxygen"], "either --above X or --below X"),
        ([*QUESTION, "--above", 3], "must be less than"),
        (["--below", 6], "--value; "),
        (["--value", "oxygen", "--below", "nan"], "must be a number"),
        ([*QUESTION, "--confidence", 90], "confidence must be"),
        ([*QUESTION, "--cell", 0.1], "use a cell of"),
        ([*QUESTION, "--timezone", "Mars"], "not a time zone"),
        ([*QUESTION, "--valid-range", 5.9999, 6.0001], "no usable reading"),
    ],
)
def test_a_mistake_gets_one_line(files, tmp_path, arguments, cause):
    assert cause in refusal("analyse", files[0], *arguments, "--out", tmp_path)
    assert not list(tmp_path.iterdir())


def test_swapped_columns_are_noticed_against_the_outline(files, tmp_path):
    swapped = ["--latitude", "longitude", "--longitude", "latitude", "--area", files[1]]
    assert "swapped" in refusal("analyse", files[0], *QUESTION, *swapped, "--out", tmp_path)


def test_named_regions_are_judged_in_place_of_the_grid(files, tmp_path):
    bays = geojson(tmp_path / "bays.geojson", ("North-east", shapely.box(150, 80, 200, 120)), ("Whole", LAKE))
    aas("analyse", files[0], *QUESTION, "--regions", bays, "--out", tmp_path / "out")
    with (tmp_path / "out" / "regions.csv").open(encoding="utf-8-sig") as file:
        assert [(r["name"], r["verdict"]) for r in csv.DictReader(file)] == [
            ("North-east", "flagged"),
            ("Whole", "clear"),
        ]


@pytest.mark.parametrize(
    ("name", "value", "limit", "readings"),
    [
        ("china_lake_boat", "ODO mg/L", 8.35, 2655),
        ("peter_lake_boat", "ODO", 93, 1496),
        ("vassiviere_depth", "depth", 5, 8118),
    ],
)
def test_public_surveys_give_results(shared_data, tmp_path, name, value, limit, readings):
    path = shared_data / "surveys" / f"{name}.csv"
    aas("analyse", path, "--value", value, "--below", limit, "--accuracy", 0, "--out", tmp_path)
    found = summary(tmp_path)
    assert 0.99 * readings <= found["readings"] <= readings
    assert found["flagged"] and found["clear"]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("aqua_troll_buoy", "pH", "only one fixed position (27.26762, -97.50412)"),
        ("eureka_manta_no_position", "DO", "has no position"),
        ("sabattus_korexo_export", "ODO mg/L", "has no position"),
        ("sabattus_boat_no_header", "32", "has no header"),
    ],
)
def test_public_surveys_that_lack_something_say_what(shared_data, tmp_path, name, value, cause):
    path = shared_data / "surveys" / f"{name}.csv"
    assert cause in refusal("analyse", path, "--value", value, "--below", 5, "--out", tmp_path)


def test_the_sabattus_export_on_its_track_agrees_with_the_boats_own_column(shared_data, tmp_path):
    boat, export = (shared_data / "surveys" / f"sabattus_{name}.csv" for name in ("boat_no_header", "korexo_export"))
    common = ["--latitude", 2, "--longitude", 3, "--below", 8.65, "--accuracy", 0]
    aas("analyse", boat, "--time", 1, "--value", "last", *common, "--out", tmp_path / "own")
    joined = ["analyse", export, "--track", boat, "--track-time", 1, "--value", "ODO mg/L", *common]
    assert refusal(*joined, "--out", tmp_path / "joined").endswith("--timezone UTC-4")
    aas(*joined, "--timezone", "America/New_York", "--out", tmp_path / "joined")
    (target,) = summary(tmp_path / "joined")["targets"].values()
    assert 851 <= target["rejected"]["sonde in air"] < 1000  # and those while the probe settles
    own, other = regions(tmp_path / "own"), regions(tmp_path / "joined")
    for a, b in zip(own, other, strict=True):
        assert abs(a["mean"] - b["mean"]) < 2 * np.hypot(a["std"], b["std"]) + 0.005  # the export has two decimals
        assert {a["verdict"], b["verdict"]} != {"flagged", "clear"}
    assert np.mean([a["verdict"] == b["verdict"] for a, b in zip(own, other, strict=True)]) >= 0.9
