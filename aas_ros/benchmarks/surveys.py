"""Verdicts on real surveys, held against the raw readings in their regions.

Every water-quality column is judged at its three quartiles. The calibration is taken as exact, since a usual sonde's
accuracy would leave most of these regions undecided, and so leave little to contradict.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from aas_ros.benchmarks.common import Figure, Options, in_parallel
from aas_ros.core.errors import InputError
from aas_ros.io.surveys import ReadOptions, read_survey
from aas_ros.io.tables.table import read_table
from aas_ros.runtime.surveying import judge_surveys
from aas_ros.settings import Settings, Target
from aas_ros.settings.quantities import recognise
from aas_ros.survey.coverage import local_points

QUANTILES = (0.25, 0.5, 0.75)


class Counts(NamedTuple):
    verdicts: int  # on regions that hold a reading
    contradicted: int  # by every reading in the region
    contradicted_after_lag: int  # the same, with each reading moved to the water that the probe was answering to
    readings: int  # taken in the water, with a position
    used: int


def run(options: Options) -> list[Figure]:
    """Count the verdicts that contradict their readings, in each survey."""
    if options.data is None or not (options.data / "surveys").is_dir():
        raise InputError("this needs real surveys: give --data, a folder that holds surveys/")
    figures = []
    for path, (reading, columns) in list(_tables(options.data / "surveys").items())[: 1 if options.quick else None]:
        columns = columns or _water_quality(path)
        cases = [(path, column, reading, quantile) for column in columns for quantile in QUANTILES]
        cases = cases[: 1 if options.quick else None]
        counts = in_parallel(_count, cases, path.stem)
        total = Counts(*np.sum(counts, axis=0))
        figures += [
            Figure(f"{path.stem}: columns", len(columns)),
            Figure(f"{path.stem}: verdicts on regions with readings", total.verdicts),
            Figure(f"{path.stem}: verdicts that contradict all of them", total.contradicted),
            Figure(f"{path.stem}: the same, once the lag is allowed for", total.contradicted_after_lag),
            Figure(f"{path.stem}: least share of readings used", min(each.used / each.readings for each in counts)),
        ]
    return figures


def _tables(folder: Path) -> dict[Path, tuple[ReadOptions, list[str]]]:
    """The tables with positions, how to read each, and its columns where their names do not tell."""
    boat = folder / "sabattus_boat_no_header.csv"
    on_track = ReadOptions(latitude="2", longitude="3", track=boat, track_time="1", timezone="America/New_York")
    return {
        folder / "peter_lake_boat.csv": (ReadOptions(), []),
        folder / "china_lake_boat.csv": (ReadOptions(), []),
        folder / "sabattus_korexo_export.csv": (on_track, []),
        boat: (ReadOptions(latitude="2", longitude="3", time="1"), list(map(str, (24, *range(26, 33))))),
        folder / "vassiviere_depth.csv": (ReadOptions(), ["depth"]),
    }


def _water_quality(path: Path) -> list[str]:
    table = read_table(path)
    return [name for name in table.names if recognise(name, "", None).name and np.isfinite(table.numbers(name)).any()]


def _count(path: Path, column: str, reading: ReadOptions, quantile: float) -> Counts:
    survey = read_survey(path, column, reading)
    taken = survey.wet & np.isfinite(survey.value + survey.latitude + survey.longitude)
    values = survey.value[taken]
    limit = float(np.quantile(values, quantile))
    target = Target(survey.name, below=limit, unit=survey.unit, accuracy=0.0)
    judged = judge_surveys(Settings(targets=(target,)), {target.name: [survey]})
    (outcome,), estimator = judged.outcome.targets, judged.estimator.targets[target.name]
    flagged, clear = outcome.estimate.flagged, outcome.estimate.clear
    tree = shapely.STRtree(judged.site.regions.shapes)

    def held_against(points: np.ndarray, readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the regions that have a verdict and a reading, and of those where every reading says otherwise."""
        rows, regions = tree.query(shapely.points(points), "intersects")
        below = readings[rows] < limit
        some_below, some_not = (np.isin(np.arange(len(clear)), regions[side]) for side in (below, ~below))
        both = (some_below | some_not) & (flagged | clear)
        return both, both & ~np.where(flagged, some_below, some_not)

    read, raw = held_against(local_points(judged.site.frame, survey.latitude[taken], survey.longitude[taken]), values)
    _, lagged = held_against(estimator.sources, estimator.readings.values)
    return Counts(int(read.sum()), int(raw.sum()), int(lagged.sum()), len(values), len(outcome.readings))
