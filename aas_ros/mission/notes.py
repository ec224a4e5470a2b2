"""What a search assumed or learned, as sentences for the report."""

import numpy as np
from scipy.spatial import cKDTree

from aas_ros.core.inference.learned.ensemble import Ensemble
from aas_ros.core.inference.learned.mixture import MixturePosterior
from aas_ros.core.search import AreaSearch

CROSSING_REGIONS, CROSSING_SECONDS = 0.2, 300.0  # two observations this near, and this long apart, are a crossing
FEWEST_CROSSINGS = 3
USEFUL_CORRELATION = 0.4


def notes(search: AreaSearch, unit: str) -> tuple[str, ...]:
    """Of the probe, of change in time, and of each hint."""
    posterior = search.posterior
    ensemble = posterior.ensemble if isinstance(posterior, MixturePosterior) else None
    found = [_probe(search, ensemble), _change(search, ensemble, f" {unit}".rstrip())] if search.count else []
    return tuple(note for note in found + [_hint(*each) for each in search.hint_correlations.items()] if note)


def _probe(search: AreaSearch, ensemble: Ensemble | None) -> str:
    stated, probe = search.sensor.probe, search.posterior.probe
    lag = f"a response time of {probe.response_time:.0f} s and a delay of {probe.delay:.0f} s"
    if not search.readings.has_trails(search.count):
        return "The readings are taken to be from a settled probe, since they do not follow a track."
    if None not in stated:
        return f"The probe is stated to have {lag}."
    if ensemble is None:
        return f"The probe is assumed to have {lag}. What is not stated is learned only along with the model."
    if probe != stated.with_lag():
        return f"The readings trail the boat by about {probe.lag:.0f} s, which is allowed for as {lag}."
    known = f"The probe is stated to lag by {probe.lag:.0f} s, and the readings show no more" if probe.lag else ""
    unseen = known or "The probe's lag was not stated, and the readings show none"
    return (
        f"{unseen}. The intervals allow for {ensemble.lag_doubt:.0f} s."
        if ensemble.lag_doubt > probe.lag
        else f"{unseen}."
    )


def _change(search: AreaSearch, ensemble: Ensemble | None, unit: str) -> str:
    times, values = search.readings.times, search.readings.values
    if np.isnan(times).all():
        return "The readings have no times, so any change during the survey is taken as noise."
    near = CROSSING_REGIONS * search.regions.resolution
    first, second = cKDTree(search.sources).query_pairs(near, output_type="ndarray").T
    crossing = np.abs(times[first] - times[second]) >= CROSSING_SECONDS
    as_found = "Each verdict is about the water as the boat found it"
    if len(np.unique(second[crossing])) < FEWEST_CROSSINGS:
        return f"{as_found}. The track hardly crosses itself, so change in time cannot be told from change in place."
    differences = np.abs(values[first] - values[second])[crossing]
    usual, large = (f"{float(f'{size:.2g}'):g}{unit}" for size in np.percentile(differences, [50, 90]))
    differed = f"Where the track crossed itself, the passes usually differed by {usual}, and one in ten by over {large}"
    if ensemble and ensemble.shows_change:
        return f"The water changed during the survey. {differed}. {as_found}, and the intervals allow for the change."
    return f"{as_found}. {differed}."


def _hint(name: str, correlation: float) -> str:
    if np.isnan(correlation):
        return f"Too few regions were read to test the hint {name}."
    matched = f"The hint {name} has a correlation of {correlation:.2f} with the regions that were read"
    if abs(correlation) < USEFUL_CORRELATION:
        return f"{matched}, so it was of little help."
    return f"{matched}, and so accounts for {correlation**2:.0%} of their variation."
