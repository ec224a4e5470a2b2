"""Exports of real instruments, in small copies of our own making. Each must read as its clean twin does."""

import shutil
import zipfile
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pyogrio.raw
import pyproj
import pytest
import shapely

from aas_ros import InputError
from aas_ros.io.immersion import in_air
from aas_ros.io.surveys import ReadOptions, read_survey, read_surveys
from aas_ros.io.tables.table import split_unit
from test.io.samples import START, stamp, write

SECONDS = 4.0 * np.arange(120)
LATITUDE, LONGITUDE = (46.25 + SECONDS * 1e-6).round(7), (-89.5 - SECONDS * 2e-6).round(7)
OXYGEN = (8 + np.sin(SECONDS / 50)).round(2)
PLACE = {"lat": LATITUDE, "lon": LONGITUDE}


def stamps(form="%Y-%m-%d %H:%M:%S"):
    return [stamp(second, form) for second in SECONDS]


def lines(columns):
    return [",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)]]


def read(tmp_path, columns, **options):
    return read_survey(write(tmp_path / "a.csv", lines({"DO": OXYGEN, **columns})), "DO", ReadOptions(**options))


def assert_clean(survey, start=START.timestamp()):  # noqa: B008
    np.testing.assert_allclose(survey.clock.seconds - start, SECONDS, rtol=0, atol=1e-3)
    np.testing.assert_allclose([survey.latitude, survey.longitude], [LATITUDE, LONGITUDE], rtol=0, atol=2e-7)
    np.testing.assert_allclose(survey.value, OXYGEN)


@pytest.mark.parametrize(
    ("north", "east", "sign"),
    [
        ("Latitude (+N -S)", "Longitude (+E -W)", 1),
        ("Latitude (north-south)", "Longitude (east-west)", 1),
        ("Lat N+ S-", "Lon E+ W-", 1),
        ("Latitude (N/S)", "Longitude (E/W)", 1),
        ("Latitude (negative = south)", "Longitude (negative = west)", 1),
        ("Latitude (-S)", "Longitude (-W)", 1),
        ("South Basin latitude", "West Arm longitude", 1),
        ("Latitude (D M S)", "Longitude (D M S)", 1),
        ("Latitude (°S)", "Longitude (°W)", 1),
        ("latitude (°n)", "longitude (°w)", -1),
        ("Lat_N", "Long_W", -1),
        ("North latitude", "West longitude", -1),
        ("Latitude", "Longitude (+W -E)", -1),
        ("Latitude", "Longitude (positive west)", -1),
    ],
)
def test_a_heading_gives_the_hemisphere_only_if_it_names_one(tmp_path, north, east, sign):
    survey = read(tmp_path, {"time": stamps(), north: LATITUDE, east: sign * LONGITUDE})
    if "°S" in north:
        survey.latitude = -survey.latitude
    assert_clean(survey)


@pytest.mark.parametrize(("heading", "scale"), [("GLOBAL_POSITION_INT.{}", 1e7), ("position_{}", 2**31 / 180)])
def test_degrees_as_whole_numbers(tmp_path, heading, scale):
    whole = {heading.format(name): (degrees * scale).round().astype(int) for name, degrees in PLACE.items()}
    assert_clean(read(tmp_path, {"time": stamps(), **whole}))


@pytest.mark.parametrize(
    ("heading", "tick"),
    [
        ("TimeUS", 1e-6),
        ("time_boot_ms", 1e-3),
        ("time_usec", 1e-6),
        ("TimeMS", 1e-3),
        ("millis", 1e-3),
        ("Elapsed time (s)", 1),
        ("Time [min]", 60),
        ("timestamp", 1e-6),
        ("time", 1e-3),
    ],
)
@pytest.mark.parametrize("start", [240, 3000])
def test_a_clock_that_counts_from_switching_on(tmp_path, heading, tick, start):
    assert_clean(read(tmp_path, {heading: (start + SECONDS) / tick, **PLACE}), start)


@pytest.mark.parametrize(
    "other",
    [
        {"Response time": SECONDS % 28},
        {"Response time (s)": SECONDS / 9},
        {"Dwell time": np.random.default_rng(0).uniform(size=120)},
        {"Time to fix": SECONDS},
        {"Sunrise time": ["05:10"] * 120},
    ],
    ids=lambda other: next(iter(other)),
)
def test_a_duration_is_not_the_clock(tmp_path, other):
    assert read(tmp_path, other | PLACE).clock is None
    assert_clean(read(tmp_path, other | {"Sample time": stamps()} | PLACE))


@pytest.mark.parametrize("spoilt", ["%M:%S.0", "%M:%S", "%H:%M", "%H:%M:00", "########", "", "1.71829E+09"])
def test_an_intact_clock_is_preferred_to_a_spoilt_one(tmp_path, spoilt):
    clocks = {"Time": spoilt, "Date": "%m/%d/%y", "Date m/d/y": "%m/%d/%y", "Time hh:mm:ss": "%H:%M:%S"}
    survey = read(tmp_path, PLACE | {name: stamps(form) for name, form in clocks.items()})
    assert_clean(survey)
    assert survey.columns == (
        "Columns of a.csv: readings 'DO'; time 'Time hh:mm:ss' + 'Date m/d/y'; position 'lat' + 'lon'."
    )


@pytest.mark.parametrize(
    "date", ["06/13/98", "13.06.98", "13-Jun-98", "98/06/13", '"June 13, 1998"', "Sat 13 Jun 1998"]
)
def test_a_two_digit_year_is_in_the_past(tmp_path, date):
    survey = read(tmp_path, {"date": [date] * 120, "time": stamps("%H:%M:%S"), **PLACE})
    assert_clean(survey, START.replace(year=1998).timestamp())


@pytest.mark.parametrize("zone", ["America/Chicago", None])
@pytest.mark.parametrize("newest_first", [False, True])
def test_clocks_that_go_back_keep_the_order_of_the_rows(tmp_path, zone, newest_first):
    first = datetime(2026, 11, 1, 6, 56, tzinfo=timezone.utc)
    shown = [f"{(first + timedelta(seconds=t)).astimezone(ZoneInfo('America/Chicago')):%F %T}" for t in SECONDS]
    header, *rows = lines({"time": shown, **PLACE, "DO": OXYGEN})
    path = write(tmp_path / "a.csv", [header, *rows[:: -1 if newest_first else 1]])
    seconds = read_survey(path, "DO", ReadOptions(timezone=zone)).clock.seconds[:: -1 if newest_first else 1]
    np.testing.assert_array_equal(seconds - first.timestamp() + (0 if zone else 5 * 3600), SECONDS)


@pytest.mark.parametrize("first", ["2026-10-24 23:56", "2026-10-25 01:56", "2026-03-29 00:56"])
def test_a_survey_that_only_touches_a_change_of_clocks(tmp_path, first):
    first = datetime.fromisoformat(first).replace(tzinfo=timezone.utc)
    shown = [f"{(first + timedelta(seconds=t)).astimezone(ZoneInfo('Europe/London')):%F %T}" for t in SECONDS]
    assert_clean(read(tmp_path, {"time": shown, **PLACE}, timezone="Europe/London"), first.timestamp())


@pytest.mark.parametrize(
    "clock", [{"time": stamps()}, {"time": stamps("%F %H:%M")}, {}], ids=["fine", "coarse", "none"]
)
def test_overlapping_downloads_count_once(tmp_path, clock):
    header, *rows = lines(clock | PLACE | {"DO": OXYGEN})
    survey = read_survey(write(tmp_path / "a.csv", [header, *rows[:80], header, *rows[50:]]), "DO")
    np.testing.assert_array_equal(survey.value, OXYGEN)
    assert "count once: 30" in survey.notes[0]


def test_copies_are_found_after_sorting_but_a_boat_at_rest_keeps_its_rows(tmp_path):
    header, *rows = lines({"time": stamps(), **PLACE, "DO": OXYGEN})
    assert_clean(read_survey(write(tmp_path / "a.csv", [header, *sorted(rows + rows[30:])]), "DO"))
    at_rest = {"time": stamps("%F %H:%M"), "lat": [46] * 120, "lon": [-89] * 120, "DO": [8] * 120}
    assert len(read(tmp_path, at_rest).value) == 120


@pytest.mark.parametrize(
    "heading",
    [
        "RDO (mg/L) (123456)",
        "RDO (123456) (mg/L)",
        "RDO [mg/L] [SN 19M102711]",
        "RDO, mg/L (LGR S/N: 20123, SEN S/N: 20123)",
        "RDO mg/L 19M102711",
        "RDO（mg/L）",
    ],
)
def test_a_serial_number_is_not_the_unit(heading):
    assert split_unit(heading) == ("RDO", "mg/L")


def test_several_quantities_share_their_rows_and_depth_is_in_metres(tmp_path):
    columns = {"time": stamps(), **PLACE, "DO": OXYGEN, "pH": OXYGEN - 1, "Depth to bottom": SECONDS}
    path = write(tmp_path / "a.csv", lines(columns | {"Depth (ft)": [2] * 120}))
    oxygen, acidity = read_surveys(path, ["DO", "pH"])
    assert_clean(oxygen)
    np.testing.assert_allclose([acidity.value, acidity.depth], [OXYGEN - 1, [0.6096] * 120])
    assert np.isnan(read_survey(path, "DO", ReadOptions(depth="none")).depth).all()
    assert np.isnan(read_survey(path, "Depth (ft)").depth).all()


def test_a_row_cut_short_by_a_power_cut_is_no_reading(tmp_path):
    text = "\n".join(lines({"time": stamps(), **PLACE, "DO": OXYGEN, "pH": OXYGEN}))
    (tmp_path / "a.csv").write_text(f"{text}\n{stamp(999)},46.25,-89.5,1" + "\0" * 99)
    assert_clean(read_survey(tmp_path / "a.csv", "DO"))


@pytest.mark.parametrize("name", ["a.htm", "a.xls"])
def test_a_web_page_under_any_name(tmp_path, name):
    rows = (line.split(",") for line in lines({"Date Time": stamps(), "DO (µg/L)": OXYGEN, **PLACE}))
    cells = "".join("<tr>" + "".join(f"<td><b>{cell}</b>&nbsp;</td>" for cell in row) + "</tr>\n" for row in rows)
    page = f'<html><table><tr><td colspan="4">Serial = 1234</td></tr></table><TABLE>{cells}</TABLE></html>'
    survey = read_survey(write(tmp_path / name, [page], "cp1252"), "DO")
    assert_clean(survey)
    assert survey.unit == "µg/L"


def test_a_hanna_meters_headings_and_a_column_of_zones(tmp_path):
    columns = {"Date": stamps("%F 00:00:00"), "Time": stamps("%T"), "D.O.[ppm]": OXYGEN}
    columns |= {"GPS Lat.": [f"{each} N" for each in LATITUDE], "GPS Long.": [f"{-each} W" for each in LONGITUDE]}
    columns |= {"Time zone": ["CDT"] * 120, "UTC offset": [-5] * 120}
    survey = read_survey(write(tmp_path / "a.csv", lines(columns)), "DO")
    assert_clean(survey)
    assert (survey.unit, survey.clock.zoned) == ("ppm", False)


@pytest.mark.parametrize("cell", ["1e308", "1" * 3000, "2527-06-04 00:00:00", "0000-00-00", "²", "1.2.3"], ids=range(6))
@pytest.mark.parametrize("column", ["time", "lat", "DO", "Cond"])
def test_one_wild_cell_spoils_only_its_row(tmp_path, cell, column):
    columns = {"time": stamps(), **PLACE, "DO": OXYGEN, "Cond": [100] * 120}
    survey = read(tmp_path, columns | {column: [*columns[column][:-1], cell]})
    found = np.array([survey.clock.seconds - START.timestamp(), survey.latitude, survey.value])
    np.testing.assert_allclose(found[:, :-1], np.array([SECONDS, LATITUDE, OXYGEN])[:, :-1])
    assert survey.wet.all() and (column == "Cond" or np.isnan(found[:, -1]).any())


def test_an_old_workbook():
    survey = read_survey(Path(__file__).with_name("meter.xls"), "DO")
    assert (len(survey.value), survey.value[0], survey.unit, survey.latitude[1]) == (
        240,
        7.016,
        "mg/L",
        pytest.approx(45.000037),
    )
    assert survey.clock.seconds[1] == datetime(2024, 7, 6, 9, 0, 4, tzinfo=timezone.utc).timestamp()


@pytest.mark.parametrize("name", ["track.shp", "track.gpkg"])
def test_a_layer_of_points_as_the_track(tmp_path, name):
    points = shapely.points(*pyproj.Transformer.from_crs(4326, 32616).transform(LATITUDE, LONGITUDE))
    fields = [np.array(stamps("%F"), "datetime64[D]"), np.array(stamps("%I:%M:%S%p"), object)]
    track = tmp_path / name
    pyogrio.raw.write(
        track, shapely.to_wkb(points), fields, ["GPS_Date", "GPS_Time"], geometry_type="Point", crs="EPSG:32616"
    )
    assert_clean(read(tmp_path, {"time": stamps()}, track=track))


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (b"CDF\x01", "netCDF"),
        (b"\x89HDF\r\n", "netCDF-4"),
        (b"%PDF-1.4", "PDF"),
        (b"MATLAB 5.0", "MATLAB"),
        (b"\x1f\x8b", "compressed"),
        (b"\xa3\x95\x80", "ArduPilot"),
        (b'{"type": "Feature"', "JSON"),
        (bytes(range(256)), "binary file"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, start, name):
    (tmp_path / "a.dat").write_bytes(start + bytes(99))
    with pytest.raises(InputError, match=f"a.dat is .*{name}"):
        read_survey(tmp_path / "a.dat", "DO")


def test_a_workbook_that_is_cut_short_or_too_large(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for line in lines({"time": stamps(), **PLACE, "DO": OXYGEN}):
        book.active.append(line.split(","))
    book.active["XFD99999"] = "stray"
    book.save(tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as whole, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: 3000 if "sheet1" in name else None])
    with pytest.raises(InputError, match=r"b\.xlsx cannot be read as an Excel workbook"):
        read_survey(tmp_path / "b.xlsx", "DO")
    assert_clean(read_survey(shutil.copy(tmp_path / "a.xlsx", tmp_path / "renamed.xls"), "DO"))
    monkeypatch.setattr("aas_ros.io.tables.sheets.MAX_DOCUMENT_BYTES", 1000)
    with pytest.raises(InputError, match="expands to"):
        read_survey(tmp_path / "a.xlsx", "DO")


UNITS = {"Cond (µS/cm)": 1, "SpCond mS/cm": 1e3, "Conductivity [S/m]": 1e4, "EC_mS_m": 10, "EC dS/m": 1e3}
UNSTATED = [("Conductivity", scale) for scale in (1, 1e3, 1e4)]
ESTUARY = np.geomspace(30, 50_000, 200)  # µS/cm


@pytest.mark.parametrize(("heading", "scale"), [*UNITS.items(), *UNSTATED])
@pytest.mark.parametrize(
    "stretches",
    [
        [ESTUARY],
        [np.full(300, 150.0), np.full(100, 40_000.0)],
        [np.full(20, 0.1), ESTUARY[::-1], np.zeros(9), ESTUARY],
        [np.full(2000, 0.1), np.full(30, 100.0), np.zeros(500)],
    ],
    ids=["estuary", "sharp front", "lifted in sea and river", "mostly in air"],
)
def test_air_is_found_in_any_unit_and_a_river_is_not_air(heading, scale, stretches):
    levels = np.concatenate(stretches)
    np.testing.assert_array_equal(in_air(levels / scale, heading), levels < 1)


def test_a_river_that_rounds_to_zero_is_not_air():
    levels = np.append(ESTUARY / 1e4, np.zeros(10)).round(2)
    assert levels[0] == 0
    assert in_air(levels, "Cond (S/m)").tolist() == 200 * [False] + 10 * [True]
