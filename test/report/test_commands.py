"""A day's work through the commands: several files and quantities, filters, and two surveys compared."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from test.io.samples import FRAME, LAKE, aas, refusal, regions, stamp, summary, survey, write, write_geojson

HEAD = "time,latitude,longitude,Depth m,oxygen (mg/L),pH"
OXYGEN = ("--value", "oxygen", "--below", 6)
SECONDS, LATITUDE, LONGITUDE, VALUES = survey()
X, Y = FRAME.to_local(LATITUDE, LONGITUDE)
PH = (5.5 + X / 45 + np.random.default_rng(1).normal(0, 0.01, len(X))).round(3)


def lines(oxygen=VALUES, start=0):
    depth = np.where((SECONDS >= 200) & (SECONDS < 300), 4.0, 0.5)
    columns = zip(SECONDS, LATITUDE, LONGITUDE, depth, oxygen, PH, strict=True)
    return [",".join([stamp(start + time), *map(str, rest)]) for time, *rest in columns]


def table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("day")
    write_geojson(folder / "lake.geojson", ("Lake", LAKE))
    write(folder / "whole.csv", [HEAD, *lines()])
    spoilt = lines(np.where(np.arange(len(X)) == 400, -9999, VALUES))
    write(folder / "morning.csv", [HEAD, *spoilt[:300]])
    write(folder / "afternoon.csv", [HEAD, *spoilt[300:]])
    return folder


def area(folder):
    return "--area", folder / "lake.geojson", "--cell", 40


@pytest.fixture(scope="module")
def day(folder):
    files = folder / "morning.csv", folder / "afternoon.csv"
    questions = *OXYGEN, "--value", "pH", "--below", 6.5, "--above", 9
    heading = "--title", "Étang", "--operator", "Team 2", "--instrument", "EXO2"
    printed = aas(
        "analyse",
        *files,
        "--response-time",
        0,
        "--delay",
        0,
        *questions,
        *area(folder),
        *heading,
        "--out",
        folder / "day",
    )
    return folder / "day", printed


def test_each_value_has_its_own_limits_and_a_range_flags_both_ends(day):
    targets = summary(day[0])["targets"]
    limits = [(name, target.get("below"), target.get("above")) for name, target in targets.items()]
    assert limits == [("oxygen", 6, None), ("pH", 6.5, 9)]
    assert "Mean pH is outside 6.5 to 9 in 6 of 15 regions" in day[1]
    assert [row["verdict"] for row in regions(day[0])[15:20]] == ["flagged", "clear", "clear", "clear", "flagged"]
    extent = targets["pH"]["area_past_limit_m2"]
    assert extent["low"] <= extent["estimate"] <= extent["high"]
    assert extent["estimate"] == pytest.approx(120 * (45 + 42.5), rel=0.05)


def test_the_page_is_fit_to_send_and_the_columns_are_printed(day):
    page = (day[0] / "report.html").read_text(encoding="utf-8")
    for words in ("<h1>Étang", "Team 2", "EXO2", "13 June 2024", "morning.csv", "afternoon.csv", "The depth varies"):
        assert words in page
    assert "Columns of morning.csv" in day[1] and "oxygen (mg/L)" in day[1]


def test_every_reading_is_either_cleaned_or_rejected(day):
    cleaned, (rejected,) = table(day[0] / "cleaned.csv"), table(day[0] / "rejected.csv")
    assert [float(row["pH"]) for row in cleaned] == PH.tolist()
    assert [float(row["oxygen (mg/L)"] or VALUES[400]) for row in cleaned] == VALUES.tolist()
    assert cleaned[400]["oxygen (mg/L)"] == "" and cleaned[400]["time"] == rejected["time"]
    assert (rejected["target"], rejected["reason"], rejected["value"]) == ("oxygen", "impossible value", "-9999.0")
    assert float(rejected["latitude"]) == pytest.approx(LATITUDE[400], abs=1e-7)


def test_every_export_has_a_regions_own_readings(day):
    own = VALUES[(X > 160) & (Y > 80)]
    wanted = {"readings": len(own), "read_mean": own.mean(), "read_min": own.min(), "read_max": own.max()}
    for row in (regions(day[0])[14], table(day[0] / "regions.csv")[14]):
        assert {key: float(row[key]) for key in wanted} == pytest.approx(wanted)
    assert f'"read_max"><value>{own.max()}<' in (day[0] / "regions.kml").read_text(encoding="utf-8")


def test_every_target_of_a_mission_is_judged_from_its_column(folder, day, tmp_path):
    targets = {
        "targets": ["o2", "acid"],
        "o2": {"below": 6, "column": "oxygen"},
        "acid": {"below": 6.5, "column": "pH"},
    }
    mission = write(tmp_path / "mission.yaml", [json.dumps({"/**": {"ros__parameters": targets}})])
    aas("analyse", day[0] / "cleaned.csv", "--mission", mission, *area(folder), "--out", tmp_path / "out")
    found = summary(tmp_path / "out")["targets"]
    assert (found["o2"]["flagged"], found["acid"]["flagged"]) == (summary(day[0])["targets"]["oxygen"]["flagged"], 3)
    picks = "--name", "acid", "--above", 9, "--name", "o2"
    aas("analyse", folder / "whole.csv", "--mission", mission, *picks, *area(folder), "--out", tmp_path / "picked")
    found = summary(tmp_path / "picked")["targets"]
    assert [(name, one.get("below"), one.get("above")) for name, one in found.items()] == [
        ("acid", None, 9),
        ("o2", 6, None),
    ]


def test_a_time_window_in_local_time_and_a_depth_band(folder, tmp_path):
    window = "--timezone", "America/Chicago", "--from", "10:01", "--until", "2024-06-13T15:15Z"
    aas("analyse", folder / "whole.csv", *OXYGEN, *area(folder), *window, "--depth-band", 0, 1, "--out", tmp_path)
    outside = int(((SECONDS < 60) | (SECONDS > 900)).sum())
    assert summary(tmp_path)["targets"]["oxygen"]["rejected"] == {
        "outside the time window": outside,
        "outside the depth band": 50,
    }
    assert "10:01 to 10:15 CDT" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_compare_finds_the_water_that_got_worse(folder, tmp_path):
    drop = 3 * np.exp(-(X**2 + Y**2) / (2 * 40**2))
    later = write(tmp_path / "later.csv", [HEAD, *lines((VALUES - drop).round(3), 86_400 * 30)])
    printed = aas("compare", folder / "whole.csv", later, *OXYGEN, *area(folder), "--out", tmp_path / "out")
    rows = regions(tmp_path / "out")
    assert "Mean oxygen got worse in" in printed and "better" not in printed
    assert rows[0]["trend"] == "worse" and rows[0]["change"] == pytest.approx(-2.2, abs=0.15)
    assert {row["trend"] for row in rows if int(row["name"]) % 5 in (0, 4)} == {"no clear change"}
    for row in rows:
        assert row["change_low"] <= row["change"] <= row["change_high"]
        assert row["change"] == pytest.approx(row["mean"] - row["before_mean"], abs=1e-6)
    assert [row["survey"] for row in table(tmp_path / "out" / "cleaned.csv")] == ["before"] * len(X) + ["after"] * len(
        X
    )
    assert "13 July 2024" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_a_log_keeps_its_readings_when_it_is_judged_on_other_regions(tmp_path):
    log = Path(__file__).parents[1] / "io" / "mission-version-1.jsonl"
    aas("report", log, "--out", tmp_path / "own")
    aas("compare", log, log, "--cell", 33, "--out", tmp_path / "other")
    for name in ("cleaned.csv", "rejected.csv"):
        rows = [{**row, "survey": "after"} for row in table(tmp_path / "own" / name)]
        assert rows == [row for row in table(tmp_path / "other" / name) if row["survey"] == "after"]


def test_files_in_different_units_are_not_mixed(folder, tmp_path):
    other = write(tmp_path / "other.csv", [HEAD.replace("mg/L", "%"), *lines(start=9000)])
    for command in ("analyse", "compare"):
        assert "in mg/L, but" in refusal(command, folder / "whole.csv", other, *OXYGEN, "--out", tmp_path / "out")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--value oxygen --below 6 --value pH", "give a limit for pH"),
        ("--value oxygen --value pH --below 6 --above 9", "which --value --above is for"),
        ("--value oxygen --value pH --below 6 --below 7", "which --value --below is for"),
        ("--below 6 --value oxygen --above 9 --value pH", "which --value --above is for"),
        ("--value oxygen --value oxygen --below 6", "its own --name"),
        ("--value pH --above 6.5 --below 9", "must be less than"),
        ("--value pH --above 9 --from noon", "--from must be a time"),
        ("--value pH --above 9 --from 15:10 --until 15:05", "start before it ends"),
        ("--value pH --above 9 --until 2024-06-12", "outside the time window"),
    ],
)
def test_what_is_unclear_gets_one_line(folder, tmp_path, arguments, cause):
    assert cause in refusal("analyse", folder / "whole.csv", *arguments.split(), "--out", tmp_path)
