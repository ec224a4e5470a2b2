"""The fields that several benchmarks search, and how their verdicts are counted."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from aas_ros.benchmarks.common import Options
from aas_ros.core.arrays import Array
from aas_ros.core.errors import InputError
from aas_ros.core.inference.model import Model
from aas_ros.core.inference.verdicts import Assessment
from aas_ros.core.regions import Regions
from aas_ros.sim.fields import PIXELS_PER_LENGTH_SCALE, Field, RegionMeans, gaussian_process, measured_field

PAPER_NOISE = 0.1
POSITIVE_SHARE = 0.18  # of a measured lake's regions


def paper_model(length_scale: float = 1.0, std: float = 1.0) -> Model:
    """The paper's prior and noise."""
    return Model("se", length_scale=length_scale, std=std, noise_std=PAPER_NOISE, mean=0)


def paper_field(side: float, length_scale: float, rng: np.random.Generator, std: float = 1.0) -> Field:
    """A draw from the paper's prior on a square."""
    pixel = length_scale / PIXELS_PER_LENGTH_SCALE
    axis = np.arange(0, side + pixel, pixel) / length_scale
    return Field((0.0, 0.0), pixel, std * gaussian_process(axis, axis, None, rng), std)


class MeasuredLake(NamedTuple):
    field: Field
    water: shapely.Geometry
    cell: float
    limit: dict[str, float]  # {"above": …} or {"below": …}

    @classmethod
    def read(cls, path: Path, cell: float, side: str) -> "MeasuredLake":
        field, water = measured_field(path, centred=True)
        means = RegionMeans(field, Regions.grid(water, cell).shapes)(0)
        return cls(field, water, cell, {side: float(np.quantile(means, abs((side == "above") - POSITIVE_SHARE)))})


def measured_lakes(options: Options) -> dict[str, MeasuredLake]:
    """Those listed in `lakes/lakes.json`, which maps each file's name to its `cell` and `side`."""
    if options.data is None or not (index := options.data / "lakes" / "lakes.json").is_file():
        raise InputError("this needs measured lakes: give --data, a folder that holds lakes/lakes.json")
    listed = json.loads(index.read_text(encoding="utf-8"))
    return {name: MeasuredLake.read(index.parent / name, each["cell"], each["side"]) for name, each in listed.items()}


class Counts(NamedTuple):
    positives: int
    flags: int
    wrong_flags: int
    clears: int
    wrong_clears: int

    @classmethod
    def of(cls, search: Assessment, truth: Array) -> "Counts":
        return cls.from_masks(search.past_limit(truth), search.flagged, search.clear)

    @classmethod
    def from_masks(cls, positive: Array, flagged: Array, clear: Array) -> "Counts":
        return cls(*(int(each.sum()) for each in (positive, flagged, flagged & ~positive, clear, clear & positive)))

    @classmethod
    def pooled(cls, counts: list["Counts"]) -> "Counts":
        return cls(*map(sum, zip(*counts, strict=True)))

    @property
    def recall(self) -> float:
        return (self.flags - self.wrong_flags) / max(self.positives, 1)

    @property
    def wrong_flag_percent(self) -> float:
        return 100 * self.wrong_flags / max(self.flags, 1)

    @property
    def wrong_clear_percent(self) -> float:
        return 100 * self.wrong_clears / max(self.clears, 1)
