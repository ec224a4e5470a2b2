"""The state machine under random interruptions. The `field_days` benchmark runs many more seeds."""

from collections import Counter

from aas_ros.mission.boat import controller
from aas_ros.sim.field_day import KINDS, FieldDay


def test_every_promise_is_kept_on_days_with_random_interruptions(tmp_path):
    days = {seed: FieldDay(seed, tmp_path / str(seed)).play() for seed in [*range(18), 611, 636]}
    assert {seed: day.broken for seed, day in days.items() if day.broken} == {}
    assert set(sum((day.tally for day in days.values()), Counter())) >= set(KINDS)


def test_a_day_notices_a_broken_promise(tmp_path, monkeypatch):
    monkeypatch.setattr(controller, "BREAKS", {})
    days = (FieldDay(seed, tmp_path / str(seed)).play() for seed in range(20))
    assert any(day.broken == ["no reading in air counts"] for day in days)
