import numpy as np
import pytest
from scipy.signal import lfilter

from aas_ros import AreaSearch, Model, Regions
from aas_ros.core.track import Segmenter
from aas_ros.mission.sensors.recording import Recording

TIMES = np.arange(0, 600, 0.2)


def plume(x):
    return np.exp(-0.5 * ((x - 300) / 40) ** 2)


def segments(response_time, believed_response_time):
    """A boat runs east at 1 m/s through a plume, with a first-order probe."""
    keep = np.exp(-0.2 / response_time) if response_time else 0.0
    values, segmenter = lfilter([1 - keep], [1, -keep], plume(TIMES)), Segmenter(12, believed_response_time)
    closed = [segmenter.add(time, time, 25, value) for time, value in zip(TIMES, values, strict=True)]
    return [segment for segment in [*closed, segmenter.flush()] if segment]


@pytest.mark.parametrize("response_time", [0, 3, 25, 60])
def test_a_footprint_predicts_what_a_lagging_probe_reads(response_time):
    for footprint, value, _, _ in segments(response_time, response_time):
        assert footprint.weights.sum() == pytest.approx(1)
        assert footprint.weights @ plume(footprint.points[:, 0]) == pytest.approx(value, abs=0.01)


def test_modelling_the_lag_keeps_a_plume_in_its_place():
    errors = []
    for believed in (25, 0):
        search = AreaSearch(Regions.grid((0, 0, 600, 50), 50), above=0.5, model=Model("se", 50, 0.5, 0.01, 0))
        for footprint, value, time, _ in segments(25, believed):
            search.tell(footprint, value, time)
        errors.append(np.abs(search.predict(np.column_stack([TIMES, 0 * TIMES + 25]))[0] - plume(TIMES)).max())
    assert errors[0] < 0.03 and errors[1] > 0.25


def test_a_boat_at_rest_makes_one_segment_however_long_it_reads():
    segmenter, rng = Segmenter(12, 25), np.random.default_rng(0)
    assert not any(segmenter.add(time, *rng.normal(100, 1, 2), 5.0) for time in range(5000))
    segment = segmenter.flush()
    assert segment.footprint.points == pytest.approx(np.array([[100, 100]]), abs=0.1) and segment.value == 5
    assert segmenter.flush() is None


def test_a_table_is_recorded_as_its_rows_are_one_by_one():
    rng = np.random.default_rng(0)
    times = rng.choice([0.1, 200, -5], 3000, p=[0.99, 0.005, 0.005]).cumsum()
    table = np.column_stack([times, rng.normal(0.1, 0.3, (3000, 2)).cumsum(0), rng.random(3000)])
    at_once, in_turn = Recording(12), Recording(12)
    at_once.extend("boat", table)
    for row in table.tolist():
        in_turn.add("boat", *row)
    assert at_once.count == 3000 and at_once.segment_count > 30
    np.testing.assert_equal(tuple(at_once.readings()), tuple(in_turn.readings()))
