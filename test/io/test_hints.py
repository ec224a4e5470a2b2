"""Hints from rasters, tables and logs, and an earlier survey as readings or as a hint."""

import json
import subprocess
import sys
import time
from datetime import datetime, timezone

import numpy as np
import pyproj
import pytest
import rasterio
import shapely

from aas_ros import InputError
from aas_ros.io.hints import MAX_ROWS, split_column
from aas_ros.io.log import open_log
from aas_ros.io.log_format import Header
from aas_ros.mission.records import Sample
from aas_ros.runtime.loading import earlier_records, load_site
from aas_ros.settings import parse
from test.io.samples import FRAME, LAKE, oxygen, survey, write

DEGREES = FRAME.unproject(LAKE)


def settings_with(**target):
    return parse({"targets": ["oxygen"], "oxygen.below": 5} | {f"oxygen.{key}": target[key] for key in target})


def hint(path):
    """The x, y and values of the hint in a file."""
    (found,) = load_site(settings_with(hints=[str(path)]), DEGREES).area.hints
    assert found.target == "oxygen" and len(found.rows) <= MAX_ROWS
    assert tuple(map(tuple, json.loads(json.dumps(found.rows, allow_nan=False)))) == found.rows
    longitude, latitude, values = np.transpose(found.rows)
    return *FRAME.to_local(latitude, longitude), values


def write_raster(path, crs, pixel, size=60, turn=0, bands=("",), shift=0):
    """Oxygen in hundredths above 1, with a cloud over the south-west and a wrong value on land."""
    degrees = pyproj.Transformer.from_crs(crs, 4326, always_xy=True)
    middle = degrees.transform(*FRAME.to_degrees(100, 60 + shift)[::-1], direction="INVERSE")
    grid = pixel * np.array([[np.cos(turn), np.sin(turn)], [np.sin(turn), -np.cos(turn)]])
    grid = np.column_stack([grid, middle - grid @ [size / 2, size / 2]])
    places = grid @ np.reshape([*np.meshgrid(*2 * [np.arange(size) + 0.5]), np.ones((size, size))], (3, -1))
    x, y = FRAME.to_local(*degrees.transform(*places)[::-1])
    values = np.where(shapely.intersects_xy(LAKE, x, y), 100 * (oxygen(x, y) - 1), 30_000).round()
    values = np.where((x < 50) & (y < 50), -1, values).reshape(size, size).astype("int16")
    profile = {"crs": crs, "transform": rasterio.Affine(*grid.ravel()), "dtype": "int16", "nodata": -1}
    with rasterio.open(path, "w", "GTiff", size, size, len(bands), **profile) as raster:
        raster.write(np.array([values if name in ("", "Oxygen") else 0 * values for name in bands]))
        raster.descriptions, raster.scales, raster.offsets = bands, [0.01] * len(bands), [1] * len(bands)
    return path


def write_table(path, header="lat,lon,index_b5", row="{a},{b},{v}", start=0):
    def shown(seconds):
        return f"{datetime.fromtimestamp(start + seconds, timezone.utc):%F %T}"

    rows = (row.format(t=shown(t), a=a, b=b, v=v) for t, a, b, v in zip(*survey(), strict=True))
    return write(path, [header, *rows])


def write_log(folder, start, simulated=False):
    settings = settings_with()
    site = load_site(settings, DEGREES)
    seconds, latitude, longitude, values = survey()
    rows = np.column_stack([start + seconds, *np.round(site.frame.to_local(latitude, longitude), 3), values]).tolist()
    samples = [Sample(t, "boat", "oxygen", x, y, value) for t, x, y, value in rows]
    samples.append(Sample(rows[-1][0] + 1, "boat", "oxygen", 0.0, 0.0, 99.0, "sonde in air"))
    log, _ = open_log(folder, Header.of(settings, site, 10.0, simulated), samples, start)
    log.close()
    return log.path


@pytest.mark.parametrize(
    ("crs", "pixel", "turn"),
    [("EPSG:32616", 10, 0), ("EPSG:4326", 1e-4, 0), ("EPSG:3857", 10, 0.5), ("EPSG:5070", 8, 0)],
)
def test_a_raster_in_any_projection_gives_its_water_without_clouds(tmp_path, crs, pixel, turn):
    x, y, values = hint(write_raster(tmp_path / "a.tif", crs, pixel, turn=turn))
    assert len(values) > 150 and not ((x < 49) & (y < 49)).any()
    np.testing.assert_allclose(values, oxygen(x, y), atol=0.01)


def test_a_fine_raster_is_sampled_and_averaged(tmp_path, monkeypatch):
    monkeypatch.setattr("aas_ros.io.hints.MAX_PIXELS", 30_000)
    x, y, values = hint(write_raster(tmp_path / "a.tif", "EPSG:32616", 0.6, size=400))
    assert len(values) > 0.7 * MAX_ROWS
    assert np.quantile(np.abs(values - oxygen(x, y)), 0.97) < 0.05


def test_a_band_is_chosen_by_name_or_asked_for(tmp_path):
    x, y, values = hint(write_raster(tmp_path / "a.tif", "EPSG:32616", 10, bands=("red", "Oxygen")))
    np.testing.assert_allclose(values, oxygen(x, y), atol=0.01)
    assert set(hint(tmp_path / "a.tif:1")[2]) == set(hint(tmp_path / "a.tif:red")[2]) == {1}
    with pytest.raises(InputError, match=r"1 'red', 2 'green'.*b\.tif:NAME"):
        hint(write_raster(tmp_path / "b.tif", "EPSG:32616", 10, bands=("red", "green")))


@pytest.mark.parametrize(
    ("header", "row", "column"),
    [
        ("lat,lon,index_b5", "{a},{b},{v}", ""),
        ("id,date,time,lat,lon,site,NDCI", "7,06/07/2024,12:00,{a},{b},north,{v}", ""),
        ("lat,lon,pH,Oxygen (mg/L)", "{a},{b},7,{v}", ""),
        ("lat,lon,oxygen,Chl µg/L", "{a},{b},7,{v}", ":chl µg/L"),
    ],
)
def test_the_column_of_a_table(tmp_path, header, row, column):
    x, y, values = hint(f"{write_table(tmp_path / 'a.csv', header, row)}{column}")
    assert len(values) == len(survey()[0])
    np.testing.assert_allclose(values, oxygen(x, y), atol=0.1)


def test_a_file_may_have_a_colon_in_its_name(tmp_path):
    path = write_table(tmp_path / "09:30.csv")
    assert split_column(path) == (path, None)
    assert split_column(tmp_path / "09:30.csv:a:b") == (path, "a:b")


def test_a_log_gives_its_accepted_readings(tmp_path):
    x, y, values = hint(write_log(tmp_path, 1e9))
    np.testing.assert_allclose(values, oxygen(x, y), atol=0.1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: write_table(path, "lat,lon,pH,chl", "{a},{b},7,{v}"), "3 'pH', 4 'chl'; name one"),
        (lambda path: write_table(path, "a,b,c"), "needs columns headed latitude"),
        (lambda path: write_table(path, row="-{a},{b},{v}"), "no value on the lake at 46.25.*around -46.25"),
        (lambda path: write_table(path, row="{a},{b},-9999"), "no value on the lake"),
        (lambda path: write_raster(path, "EPSG:32616", 10, shift=5000), "no value on the lake"),
        (lambda path: write(path, ["II*\0 and no more"]), "cannot be read as a GeoTIFF"),
        (lambda path: write(path, ["CDF\1"]), "netCDF"),
        (lambda path: path, "no such file"),
    ],
)
def test_a_hint_of_no_use_is_refused_in_one_line(tmp_path, make, cause):
    with pytest.raises(InputError, match=cause) as error:
        hint(make(tmp_path / "a"))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("source", ["log", "UTC", "lake time", "no date"])
@pytest.mark.parametrize("hours", [2, 20, 400])
def test_an_earlier_survey_is_readings_only_while_it_is_fresh(tmp_path, source, hours):
    start = round(time.time()) - 3600 * hours
    if source == "log":
        path = write_log(tmp_path, start)
    else:
        form, behind = {"UTC": ("{t}Z", 0), "lake time": ("{t}", 5), "no date": ("", 0)}[source]
        path = write_table(tmp_path / "a.csv", "time,lat,lon,oxygen", form + ",{a},{b},{v}", start - 3600 * behind)
    settings = settings_with(earlier_file=str(path))
    site = load_site(settings, DEGREES)
    samples = [record for record in earlier_records(settings, site) if isinstance(record, Sample)]
    rows = [row for each in site.area.hints for row in each.rows]
    count = len(survey()[0])
    assert (len(samples), len(rows)) == ((count, 0) if hours == 2 and source != "no date" else (0, count))


def test_a_simulation_is_no_earlier_survey(tmp_path):
    with pytest.raises(InputError, match="log of a simulation"):
        load_site(settings_with(earlier_file=str(write_log(tmp_path, time.time(), simulated=True))), DEGREES)


def test_libraries_for_tables_and_rasters_load_only_when_needed():
    code = "import sys, aas_ros.runtime.loading; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "bs4", "lxml", "rasterio", "pyogrio", "rosbags"}.intersection(loaded)
