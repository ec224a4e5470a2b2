"""The same readings, saved in many ways, must read the same."""

from datetime import timedelta

import numpy as np
import openpyxl
import pyproj
import pytest

from aas_ros import InputError
from aas_ros.io.surveys import ReadOptions, read_survey
from aas_ros.io.tables.table import read_table
from test.io.samples import START, stamp, write

ROWS = [(7.0 * i, round(46.2525 + i * 1e-4, 4), round(-89.5035 - i * 2e-4, 4), 8.125 + i) for i in range(6)]
HEADER = "time,latitude,longitude,oxygen"


def lines(row=lambda t, a, b, v: f"{stamp(t)},{a},{b},{v}", header=HEADER):
    return [header, *(row(*each) for each in ROWS)]


def dated(form, header="time"):
    return lines(lambda t, a, b, v: f"{stamp(t, form)},{a},{b},{v}", f"{header},lat,lon,oxygen")


def counted(number, header="time"):
    return lines(lambda t, a, b, v: f"{number(START.timestamp() + t)},{a},{b},{v}", f"{header},lat,lon,oxygen")


def angles(form, header=HEADER):
    def angle(degrees, letter):
        whole, minutes = divmod(abs(degrees) * 60, 60)
        return form.format(x=abs(degrees), d=int(whole), m=minutes, s=minutes % 1 * 60, w=int(minutes), h=letter)

    return lines(lambda t, a, b, v: f"{stamp(t)},{angle(a, 'N')},{angle(b, 'W')},{v}", header)


def assert_read(survey):
    table = np.column_stack([survey.clock.seconds - START.timestamp(), survey.latitude, survey.longitude, survey.value])
    np.testing.assert_allclose(table, ROWS, rtol=0, atol=2e-6)


VARIANTS = {
    "plain": lines(),
    "tabs": [line.replace(",", "\t") for line in lines()],
    "spaces": [line.replace(",", "   ") for line in lines()],
    "semicolons and decimal commas": [line.replace(",", ";").replace(".", ",") for line in lines()],
    "quoted decimal commas": ['"' + line.replace(",", '","').replace(".", ",") + '"' for line in lines()],
    "carriage returns, trailing commas": [line + ",\r" for line in lines()],
    "capitals and units": lines(header="Date/Time,GPS Latitude (°),LONG,Oxygen [mg/L]"),
    "title and footer": ["North bay", "Crew:,Ann,Bo,Cy", "Mean,1,2,3", "", *lines(), "", "Mean,,,10.6"],
    "totals": [*lines(), "Total,277.5,-537.0,63.75"],
    "units on a second row": [HEADER, "UTC,deg N,deg E,mg/L", *lines()[1:]],
    "joined exports, reordered": [
        *lines()[:4],
        "oxygen,time,latitude,longitude",
        *lines(lambda t, a, b, v: f"{v},{stamp(t)},{a},{b}")[4:],
    ],
    "a remark over two lines": lines(lambda t, a, b, v: f'{stamp(t)},{a},{b},{v},"calm,\nweed"', HEADER + ",note"),
    "units in the cells": lines(lambda t, a, b, v: f"{stamp(t)},{a}°,{b}°,{v} mg/L"),
    "typographic minus": lines(lambda t, a, b, v: f"{stamp(t)},{a},−{-b},{v},Étang", HEADER + ",site"),
    "accounting minus": lines(lambda t, a, b, v: f"{stamp(t)},{a},({-b}),{v}"),
    "X and Y": lines(lambda t, a, b, v: f"{b},{a},{stamp(t)},{v}", "X,Y,time,oxygen"),
    "hemisphere letters": angles("{x}{h}"),
    "minutes": angles("{h} {d}° {m:.5f}'"),
    "seconds": angles("{d}°{w}′{s:.3f}″{h}"),
    "NMEA": angles("{d:03}{m:08.5f},{h}", "time,lat,NS,lon,EW,oxygen"),
    "west in the heading": angles("{x}", "time,Latitude (N),Longitude (°W),oxygen"),
    "month first": dated("%m/%d/%y %I:%M:%S %p"),
    "day first": dated("%d.%m.%Y %H:%M:%S"),
    "month by name": dated("%d-%b-%Y %H:%M:%S"),
    "date apart": dated("%Y/%m/%d,%H:%M:%S", "Date,Time"),
    "compact date apart": dated("%Y%m%d,%H%M%S", "Date,Time"),
    "compact": dated("%Y%m%d%H%M%S"),
    "offset in the cell": dated("%Y-%m-%d 11:%M:%S-04:00"),
    "offset in the heading": dated("%Y-%m-%d 11:%M:%S", '"Date Time, GMT-04:00"'),
    "Unix seconds": counted(float),
    "Unix nanoseconds": counted(lambda t: int(t) * 10**9, "stamp"),
    "spreadsheet days": counted(lambda t: t / 86400 + 25569),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variants(tmp_path, name):
    assert_read(read_survey(write(tmp_path / "a.csv", VARIANTS[name]), "oxygen"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    survey = read_survey(write(tmp_path / "a.csv", lines(header="time,lat,lon,Oxygène µg/L"), encoding), "oxygène")
    assert_read(survey)
    assert (survey.name, survey.unit) == ("Oxygène", "µg/L")


def test_a_workbook_with_notes_titles_and_real_dates(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Calibrated on Monday"])
    sheet = book.create_sheet("Data")
    for row in (["North bay"], [], ["Date", "Time", "Lat", "Lon", "Oxygen"]):
        sheet.append(row)
    for seconds, *rest in ROWS:
        sheet.append([START.date(), (START + timedelta(seconds=seconds)).time(), *rest])
    book.save(tmp_path / "a.xlsx")
    assert_read(read_survey(tmp_path / "a.xlsx", "oxygen"))
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"'Data', 'Data Copy'.*--sheet"):
        read_survey(tmp_path / "a.xlsx", "oxygen")
    assert_read(read_survey(tmp_path / "a.xlsx", "oxygen", ReadOptions(sheet="data")))


def test_columns_by_number_without_a_header(tmp_path):
    path = write(tmp_path / "a.csv", lines()[1:])
    with pytest.raises(InputError, match="has no header"):
        read_survey(path, "4")
    assert_read(read_survey(path, "last", ReadOptions(time="1", latitude="2", longitude="3")))


def test_projected_positions_and_both_in_one_column(tmp_path):
    utm = pyproj.Transformer.from_crs(4326, 32616).transform
    rows = lines(lambda t, a, b, v: "{},{},{},{}".format(stamp(t), *utm(a, b), v), "time,Easting,Northing,oxygen")
    assert_read(read_survey(write(tmp_path / "a.csv", rows), "oxygen", ReadOptions(crs="EPSG:32616")))
    with pytest.raises(InputError, match=r"not in degrees.*--crs"):
        read_survey(tmp_path / "a.csv", "oxygen", ReadOptions(latitude="northing", longitude="easting"))
    rows = lines(lambda t, a, b, v: f'{stamp(t)},"{a}, {b}",{v}', "time,Lat/Lon,oxygen")
    assert_read(read_survey(write(tmp_path / "a.csv", rows), "oxygen"))


def test_an_ambiguous_date_is_never_guessed(tmp_path):
    path = write(tmp_path / "a.csv", dated("06/07/2024 %H:%M:%S"))
    with pytest.raises(InputError, match=r"line 2: '06/07/2024 15:00:00'.*--date-order"):
        read_survey(path, "oxygen")
    for order, days in (("mdy", -6), ("dmy", 23)):
        assert (
            read_survey(path, "oxygen", ReadOptions(date_order=order)).clock.seconds[0]
            == START.timestamp() + days * 86400
        )
    path = write(tmp_path / "a.csv", dated("06/07/2024,%H:%M:%S", "Date (MM/DD/YYYY),Time (HH:mm:ss)"))
    assert read_survey(path, "oxygen").clock.seconds[0] == START.timestamp() - 6 * 86400


def test_a_named_zone_knows_summer_time(tmp_path):
    path = write(tmp_path / "a.csv", dated("%Y-%m-%d 11:%M:%S"))
    assert not read_survey(path, "oxygen").clock.zoned
    assert_read(read_survey(path, "oxygen", ReadOptions(timezone="america/new_york")))
    with pytest.raises(InputError, match="'EST' is not a time zone"):
        read_survey(path, "oxygen", ReadOptions(timezone="EST"))


def test_times_of_day_run_on_past_midnight(tmp_path):
    path = write(tmp_path / "a.csv", [HEADER, "23:59:58,46,-89,1", "23:59:59,46,-89,2", "00:00:01,46,-89,3"])
    assert np.diff(read_survey(path, "oxygen").clock.seconds).tolist() == [1, 2]


def test_rows_that_share_a_minute_are_spread_over_it(tmp_path):
    seconds = np.arange(30, 200, 10)
    path = write(tmp_path / "a.csv", [HEADER, *(f"{stamp(int(t), '%F %H:%M')},46,-89,{t}" for t in seconds)])
    np.testing.assert_allclose(read_survey(path, "oxygen").clock.seconds - START.timestamp(), seconds)


def test_a_gps_date_from_before_its_fix_is_no_time(tmp_path):
    path = write(
        tmp_path / "a.csv", [HEADER, "1980-01-06T00:00:05Z,46,-89,8", *(f"{stamp(t)},46,-89,8" for t in range(12))]
    )
    assert np.isnan(read_survey(path, "oxygen").clock.seconds).tolist() == [True] + 12 * [False]


def test_one_constant_stamp_is_no_time(tmp_path):
    assert read_survey(write(tmp_path / "a.csv", dated("2009-04-22T12:00:00+00:00")), "oxygen").clock is None


@pytest.mark.parametrize(
    ("row", "numbers"),
    [
        ("46.25;1,234;1,234.5", [1234, 1234.5]),
        ("46,25;1.234;1.234,5", [1234, 1234.5]),
        ("46,25;1,234;1 234,5", [1.234, 1234.5]),
        ("46.25;1.234;6.2E-4", [1.234, 6.2e-4]),
        ("46.25;NA;#DIV/0!", [np.nan, np.nan]),
    ],
)
def test_other_columns_settle_what_a_separator_means(tmp_path, row, numbers):
    table = read_table(write(tmp_path / "a.csv", ["n;lat;a;b", f"1;{row}", f"2;{row}"]))
    np.testing.assert_equal([table.numbers(column)[0] for column in "ab"], numbers)


def test_a_separator_that_nothing_settles_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: '1,234'.*decimals or thousands"):
        read_table(write(tmp_path / "a.csv", ["a;b", "1;1,234", "2;2,345"])).numbers("b")


def test_text_among_the_values_is_reported(tmp_path):
    survey = read_survey(write(tmp_path / "a.csv", [*lines(), f"{stamp(99)},46,-89,fouled"]), "oxygen")
    assert np.isnan(survey.value[-1])
    assert "'fouled'" in survey.notes[0]


@pytest.mark.parametrize(("unit", "water", "air"), [("µS/cm", 15, 0.1), ("mS/cm", 0.09, 0.0001), ("µS/cm", 3, 0)])
def test_conductivity_shows_the_sonde_in_air(tmp_path, unit, water, air):
    rows = lines(lambda t, a, b, v: f"{stamp(t)},{a},{b},{v},{water if t else air}", f"{HEADER},SpCond {unit}")
    path = write(tmp_path / "a.csv", rows)
    assert read_survey(path, "oxygen").wet.tolist() == [False] + 5 * [True]
    assert read_survey(path, "oxygen", ReadOptions(immersion="none")).wet.all()
    assert read_survey(path, "oxygen", ReadOptions(immersion="oxygen", immersion_above=10)).wet.sum() == 4


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([HEADER], "no table of numbers"),
        (lines(header="time,lat,lon,DO"), "no column 'oxygen'; it has 1 'time', 2 'lat', 3 'lon', 4 'DO'"),
        ([line + ",1" for line in lines(header="time,lat,lon,oxygen %,oxygen mg/L")], "could be 4 .*, 5 "),
        (lines(header="time,depth,pH,oxygen"), "has no position.*--track"),
        (["Latitude = 27.2676 °", "Longitude = -97.5041 °", *lines(header="time,a,b,oxygen")], "one fixed position"),
        (lines(lambda t, a, b, v: f"{stamp(t)},{b - 20},{a},{v}"), "swapped"),
        (lines(lambda t, a, b, v: f"{stamp(t)},{a},{b},NA"), "'oxygen' holds no numbers"),
        ([*lines(), f"{stamp(99)},46,-89,<0.1"], "line 8: '<0.1' in 'oxygen' is a detection limit"),
        ([*lines(), f"{stamp(99)},46,-89,8,25"], "line 8 has over 4 cells"),
        ([*lines(), f"{stamp(99)},46 75.0 N,-89,8"], "more than 60 minutes"),
        ([*lines()[:3], '"oops', *lines()[3:]], "line 4 has a quote that never closes"),
        (dated("46:%S.0"), "lost its hours"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_survey(write(tmp_path / "a.csv", rows), "oxygen")


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("aas_ros.io.tables.table.MAX_ROWS", 5)
    with pytest.raises(InputError, match="more than 5 rows"):
        read_survey(write(tmp_path / "a.csv", lines()), "oxygen")
