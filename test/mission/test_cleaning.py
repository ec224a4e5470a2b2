from collections import Counter

import numpy as np
import pytest

from aas_ros.mission.records import Sample
from aas_ros.mission.sensors.cleaning import OFFLINE, SPIKE, STUCK, Cleaner
from aas_ros.settings import Target


def noise(count, level=8.0, std=0.02, seed=0):
    return list(level + std * np.random.default_rng(seed).standard_normal(count))


def clean(values, metres=1.0, **options):
    """The rejected readings by index, after checking that each came out once, the accepted ones in order."""
    cleaner = Cleaner(Target("oxygen", below=5, **options))
    samples = [Sample(n, "boat", "oxygen", n * metres, 0, float(value)) for n, value in enumerate(values)]
    decided = [each for sample in samples for each in cleaner.add(sample)] + cleaner.flush()
    assert sorted(sample.time for sample in decided) == list(range(len(values)))
    accepted = [sample.time for sample in decided if not sample.rejected]
    assert accepted == sorted(accepted)
    return {sample.time: sample.rejected for sample in decided if sample.rejected}


@pytest.mark.parametrize("where", [0, 1, 6, 7, 30, 59])
@pytest.mark.parametrize("value", [80, 2])
def test_a_lone_spike_is_rejected_wherever_it_falls(where, value):
    values = noise(60)
    values[where] = value
    assert clean(values) == {where: SPIKE}


def test_a_spike_that_the_driver_sends_twice_is_still_one():
    assert clean([*noise(20), 80, 80, *noise(20)]) == {20: SPIKE, 21: SPIKE}


def test_real_water_is_kept():
    assert clean(noise(20_000)) == {}
    assert clean(noise(30) + noise(30, level=2)) == {}  # a front
    assert clean([*noise(30), 9, 12, 15, 11, 9, *noise(30)]) == {}  # a narrow plume


def test_a_high_reading_far_from_its_neighbours_is_not_a_spike():
    assert clean([*noise(20), 80, *noise(20)], metres=60) == {}


def test_cleaning_does_not_depend_on_units():
    values = np.array([*noise(20), 11, *noise(20)])
    assert clean(values * 1000 + 273) == clean(values / 1000) == {20: SPIKE}


def test_a_coarse_sensor_on_even_water_keeps_its_readings():
    assert len(clean(np.round(noise(3000, level=8.0, std=0.025), 1))) < 10


def test_a_frozen_value_is_stuck_once_it_has_lasted():
    values = noise(50)
    rejected = clean(values + [values[-1]] * 300 + noise(20))
    assert rejected == dict.fromkeys(range(49 + 120, 350), STUCK)


def test_a_jump_to_a_frozen_value_is_rejected_from_its_start():
    assert clean(noise(50) + [50.0] * 300 + noise(20)) == dict.fromkeys(range(50, 350), STUCK)


def test_a_boat_at_rest_may_repeat_itself():
    assert clean([8.1] * 1000, metres=0) == {}


def test_zeros_are_offline_at_the_start_and_after_a_drop():
    assert Counter(clean([0] * 30 + noise(30) + [0] * 30 + noise(30)).values()) == {OFFLINE: 60}
    assert clean([*noise(30), 0, *noise(30)]) == {30: OFFLINE}


@pytest.mark.parametrize("steps", [4, 15, 200])
def test_zeros_that_fade_in_are_water(steps):
    assert clean([*noise(30), *np.linspace(8, 0, steps), 0, 0, 0.01, 0, 0, 0.02, 0]) == {}


def test_each_rule_can_be_turned_off():
    assert clean([*noise(20), 80, *noise(20)], spike_steps=0) == {}
    assert clean(noise(20) + [50.0] * 300, stuck_seconds=0) == {}
    assert clean([0] * 30, zero_is_offline=False) == {}
