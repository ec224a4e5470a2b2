import numpy as np
import pytest
import shapely
from pyproj import Geod

from aas_ros.core.errors import InputError
from aas_ros.mission.geo import Frame
from aas_ros.mission.site import Area, Site, default_cell
from test.mission.rig import POND, settings


@pytest.mark.parametrize("datum", [(45, -93), (-33.9, 151.2), (78, 15), (0, 0), (-17, 179.999)])
def test_metres_agree_with_the_ellipsoid(datum):
    frame = Frame(*datum)
    latitude, longitude = frame.to_degrees(3000, -4000)
    bearing, _, distance = Geod(ellps="WGS84").inv(datum[1], datum[0], longitude, latitude)
    assert (distance, bearing) == pytest.approx((5000, 180 - np.degrees(np.arctan2(3, 4))))
    assert frame.project(frame.unproject(POND)).equals_exact(POND, 0)


def test_the_default_datum_is_the_middle_even_across_the_180th_meridian():
    lake = Frame(-17, 179.9995).unproject(POND)
    assert Frame.around(lake).project(lake).bounds == pytest.approx((-120, -80, 120, 80), abs=0.2)


def test_the_default_cell_is_round_and_gives_about_a_hundred_regions():
    assert [default_cell(shapely.box(0, 0, side, side)) for side in (130, 1000, 4400)] == [15, 100, 500]


def test_named_regions_are_clipped_to_the_water():
    frame = Frame(45, -93)
    lake, bay, field = frame.unproject([POND, shapely.box(-50, -50, 50, 50), shapely.box(300, 0, 400, 50)])
    regions = Site(Area(lake, regions=[("Bay", bay)]), settings()).regions
    assert (regions.names, regions.shapes[0].area) == (["Bay"], pytest.approx(2500, abs=1))
    with pytest.raises(InputError, match="region 'Field' lies outside the area"):
        Site(Area(lake, regions=[("Field", field)]), settings())


def test_a_swapped_datum_is_refused():
    with pytest.raises(InputError, match="is latitude first"):
        Site(Area(Frame(45, 2).unproject(POND)), settings({"area.datum": [2, 45]}))
