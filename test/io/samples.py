"""A small made-up lake and survey, and ways to save them."""

import json
from datetime import datetime, timedelta, timezone

import numpy as np
import shapely
from click.testing import CliRunner

from aas_ros.cli.main import main
from aas_ros.mission.geo import Frame

FRAME = Frame(46.25, -89.5)
START = datetime(2024, 6, 13, 15, 0, tzinfo=timezone.utc)
ISLAND = shapely.box(95, 45, 125, 55)
LAKE = shapely.box(0, 0, 200, 120).difference(ISLAND)


def oxygen(x, y):
    """Low in the north-east corner only, so that swapped or flipped axes show."""
    return 9 - 6 * np.exp(-((x - 180) ** 2 + (y - 110) ** 2) / (2 * 45**2))


def survey():
    """Seconds, latitudes, longitudes and oxygen along six lanes, one reading every 2 m and 2 s."""
    lanes = [(x, y) for lane, y in enumerate((8, 24, 40, 62, 86, 110)) for x in (5, 195)[:: -1 if lane % 2 else 1]]
    line = shapely.LineString(lanes)
    x, y = shapely.get_coordinates(line.interpolate(np.arange(0, line.length, 2))).T
    values = oxygen(x, y) + np.random.default_rng(0).normal(0, 0.02, len(x))
    return 2.0 * np.arange(len(x)), *np.round(FRAME.to_degrees(x, y), 7), values.round(3)


def stamp(seconds, form="%Y-%m-%dT%H:%M:%SZ"):
    return (START + timedelta(seconds=seconds)).strftime(form)


def write(path, lines, encoding="utf-8"):
    path.write_bytes("".join(f"{line}\n" for line in lines).encode(encoding))
    return path


def write_survey(path):
    rows = (f"{stamp(t)},{lat},{lon},{value}" for t, lat, lon, value in zip(*survey(), strict=True))
    return write(path, ["time,latitude,longitude,oxygen (mg/L)", *rows])


def write_geojson(path, *named_shapes, local=True, **members):
    features = [
        {
            "type": "Feature",
            "properties": {"name": name},
            "geometry": shapely.geometry.mapping(FRAME.unproject(shape) if local else shape),
        }
        for name, shape in named_shapes
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", **members, "features": features}))
    return path


def aas(*arguments):
    """What a command that succeeds prints."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def refusal(*arguments):
    """The one line with which a command fails."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    (line,) = [line for line in result.output.splitlines() if not line.startswith("Note: ")]
    assert result.exit_code == 1
    return line


def regions(folder):
    return [feature["properties"] for feature in json.loads((folder / "regions.geojson").read_text())["features"]]


def summary(folder):
    return json.loads((folder / "summary.json").read_text())
