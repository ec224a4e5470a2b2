"""What a search found, as figures and in words. Every output takes them from here, so they agree."""

import math
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from aas_ros.mission.outcome import Outcome, TargetOutcome

_TEXTURES = {
    "matern12": "rough",
    "matern32": "fairly smooth",
    "matern52": "smooth",
    "se": "very smooth",
    "cauchy": "smooth, with patches of many sizes",
}
_AXES = ("east–west", "north-east to south-west", "north–south", "north-west to south-east")


class Source(NamedTuple):
    """Where the readings came from."""

    title: str = ""
    notes: tuple[str, ...] = ()  # what the reader should know about how they were read
    zoned: bool = True  # False: their clock's time zone is unknown


class Row(NamedTuple):
    """One region's result for one target. A figure is None while the readings cannot give it."""

    name: str
    target: str
    verdict: str
    probability: float
    mean: float | None
    std: float | None
    low: float | None
    high: float | None
    unit: str
    area_m2: float
    latitude: float
    longitude: float
    reachable: bool


@dataclass
class Findings:
    outcome: Outcome
    target: TargetOutcome
    source: Source

    @cached_property
    def rows(self) -> list[Row]:
        search, regions = self.target.estimate, self.outcome.regions
        figures = np.column_stack([search.mean, search.std, search.low, search.high])
        figures[~np.isfinite(figures).all(axis=1)] = np.nan
        places = np.column_stack(self.outcome.frame.to_degrees(*regions.centres.T)).round(7).tolist()
        areas, unreachable = shapely.area(regions.shapes).round(1).tolist(), set(self.outcome.unreachable)
        results = zip(regions.names, search.verdicts, search.probability, figures.tolist(), strict=True)
        rows = []
        for index, (name, verdict, probability, numbers) in enumerate(results):
            mean, std, low, high = (None if math.isnan(number) else float(f"{number:.9g}") for number in numbers)
            place = areas[index], places[index][0], places[index][1], index not in unreachable
            result = name, self.target.name, str(verdict), float(probability), mean, std, low, high, self.target.unit
            rows.append(Row(*result, *place))
        return rows

    @cached_property
    def counts(self) -> dict[str, int]:
        verdicts = [row.verdict for row in self.rows]
        return {verdict: verdicts.count(verdict) for verdict in ("flagged", "clear", "undecided")}

    @property
    def limit(self) -> str:
        """The question, as in "below 5 mg/L"."""
        search = self.target.estimate
        return f"{search.side} {search.limit:.10g} {self.target.unit}".strip()

    @property
    def answer(self) -> str:
        name, total = self.target.name, len(self.rows)
        if flagged := self.counts["flagged"]:
            wrong = _about(self.target.estimate.expected_wrong_flags)
            where = f"{flagged:,} of {_many(total, 'region')}"
            return f"Mean {name} is {self.limit} in {where}; we expect {wrong} of these flags to be wrong."
        if self.counts["clear"] == total:
            return f"No region has a mean {name} {self.limit}: {'it is' if total == 1 else f'all {total:,} are'} clear."
        if not self.counts["clear"]:
            return f"The readings cannot tell where mean {name} is {self.limit}: every region is undecided."
        return f"No region of {total:,} is flagged for a mean {name} {self.limit}, but not all are clear."

    @property
    def remainder(self) -> str:
        """The regions that are not flagged."""
        clear, undecided = self.counts["clear"], self.counts["undecided"]
        text = f"{_many(clear, 'region')} {'is' if clear == 1 else 'are'} clear and {undecided:,} undecided."
        missed = self.target.estimate.expected_unflagged
        if undecided and (clear or self.counts["flagged"]) and missed >= 0.5:
            text += f" We expect about {_rounded(max(round(missed), 1))} of them to pass the limit."
        if unreachable := len(self.outcome.unreachable):
            text += f" The boat cannot reach {_many(unreachable, 'region')}."
        return text

    @property
    def against_truth(self) -> str:
        if (score := self.target.score) is None:
            return ""
        return (
            f"Against the simulated truth: found {score.found:,} of {_many(score.positives, 'positive region')} "
            f"(recall {score.recall:.0%}), with {_many(score.wrong, 'wrong flag')}."
        )

    @property
    def date(self) -> datetime | None:
        """The moment to which the verdicts refer, where the clock gives dates."""
        time = self.target.estimate.moment
        if time is None or self.outcome.simulated or not 1e8 < time < 1e10:
            return None
        moment = datetime.fromtimestamp(round(time), timezone.utc)
        return moment if self.source.zoned else moment.replace(tzinfo=None)

    @property
    def moment(self) -> str:
        """The same in words; empty if the readings have no times."""
        if date := self.date:
            return f"{date.day} {date:%B %Y, %H:%M} {'UTC' if date.tzinfo else 'by the logger’s clock'}"
        time, readings = self.target.estimate.moment, self.target.readings
        if time is None or not len(readings) or not np.isfinite(readings[0, 0]):
            return ""
        return f"minute {(time - (0 if self.outcome.simulated else readings[0, 0])) / 60:.0f}"

    @cached_property
    def decimals(self) -> int:
        """Enough to show two digits of a typical interval's width."""
        widths = [row.high - row.low for row in self.rows if row.high is not None and row.low is not None]
        width = float(np.median(widths)) if widths else 0.0
        return int(np.clip(1 - math.floor(math.log10(width)), 0, 8)) if width > 0 else 2

    def figure(self, value: float | None) -> str:
        return "–" if value is None else f"{value:,.{self.decimals}f}".replace("-", "−")

    @property
    def model(self) -> list[str]:
        """The most probable model, in plain words."""
        model, name = self.target.estimate.fitted, self.target.name
        if model is None:
            return ["There are too few readings to learn how the water varies."]
        unit = f" {self.target.unit}".rstrip()
        length, aspect = float(np.max(model.length_scale or 0)), model.aspect or 1
        overall = np.average(self.target.estimate.mean, weights=shapely.area(self.outcome.regions.shapes))
        reach = f"about {_rounded(length)} m"
        if not 0.8 < aspect < 1.25:
            axis = _AXES[round(((model.angle or 0) + 90 * (aspect < 1)) / 45) % 4]
            along, across = sorted([length, length / aspect], reverse=True)
            reach = f"about {_rounded(along)} m {axis} and {_rounded(across)} m across that"
        return [
            f"Over all regions the mean {name} is {self.figure(overall)}{unit}. From place to place it varies by about "
            f"{_rounded(model.std or 0)}{unit}.",
            f"The pattern is {_TEXTURES[model.kernel or 'se']}: one place tells something about others within {reach}.",
            f"Readings taken close together were merged, leaving {_many(self.target.estimate.count, 'value')}, "
            f"each with a noise of about {_rounded(model.noise_std or 0)}{unit}.",
        ]


def findings(outcome: Outcome, source: Source) -> list[Findings]:
    return [Findings(outcome, target, source) for target in outcome.targets]


def percent(probability: float) -> str:
    """No model is ever certain, so this never says 0% or 100%."""
    return "> 99%" if probability > 0.99 else "< 1%" if probability < 0.01 else f"{probability:.0%}"


def distance(metres: float) -> str:
    return f"{metres / 1000:,.1f} km".replace(".0 ", " ") if metres >= 1000 else f"{_rounded(metres, 3)} m"


def surface(square_metres: float) -> str:
    return (
        f"{_rounded(square_metres / 1e4, 2 + (square_metres >= 1e5))} ha"
        if square_metres >= 1e3
        else f"{square_metres:,.0f} m²"
    )


def _many(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def _about(expected: float) -> str:
    return "under 0.1" if expected < 0.1 else f"about {_rounded(expected, 1 + (expected >= 1))}"


def _rounded(value: float, digits: int = 2) -> str:
    return f"{float(f'{value:.{digits}g}'):,.10g}"
