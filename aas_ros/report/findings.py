"""What a search found, as figures and in words. Every output takes them from here, so they agree."""

import math
from dataclasses import dataclass
from datetime import datetime, timezone, tzinfo
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely

from aas_ros.mission.outcome import INTERVAL, Extent, Outcome, Score, TargetOutcome, sides
from aas_ros.report import words
from aas_ros.report.evidence import Gap, largest_gap, own_readings
from aas_ros.report.words import distance, many, rounded

UNIX_TIMES = (1e8, 1e10)  # seconds between these are dates; others count from some start


class Heading(NamedTuple):
    """What the user wants at the top of the page. Each may be empty."""

    title: str = ""
    operator: str = ""
    instrument: str = ""


class Source(NamedTuple):
    """Where one survey's readings came from."""

    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what the reader should know about how they were read
    zone: tzinfo | None = timezone.utc  # in which to show times; None where the clock's own zone is unknown


class Row(NamedTuple):
    """One region's result for one target. A figure is None while the readings cannot give it."""

    name: str
    target: str
    verdict: str
    probability: float | None
    mean: float | None
    std: float | None
    low: float | None
    high: float | None
    unit: str
    area_m2: float
    latitude: float
    longitude: float
    reachable: bool
    readings: int
    read_mean: float | None
    read_min: float | None
    read_max: float | None


@dataclass
class Findings:
    """One target in one survey."""

    outcome: Outcome
    target: TargetOutcome
    source: Source
    label: str = ""  # "before" or "after", in a comparison

    @property
    def surveys(self) -> list["Findings"]:
        """The surveys that this result rests on."""
        return [self]

    @cached_property
    def rows(self) -> list[Row]:
        """In the order of the regions."""
        target, estimate, regions = self.target, self.target.estimate, self.outcome.regions
        figures = np.column_stack([estimate.mean, estimate.std, estimate.low, estimate.high])
        figures[~np.isfinite(figures).all(axis=1)] = np.nan
        figures = np.column_stack([estimate.probability, figures]).tolist()
        places = np.column_stack(self.outcome.frame.to_degrees(*regions.centres.T)).round(7).tolist()
        areas, unreachable = shapely.area(regions.shapes).round(1).tolist(), set(self.outcome.unreachable)
        own = own_readings(regions.shapes, target.sources, target.readings[:, 3])
        rows = []
        for index, name in enumerate(regions.names):
            result = name, target.name, str(estimate.verdicts[index]), *map(plain, figures[index]), target.unit
            rows.append(Row._make([*result, areas[index], *places[index], index not in unreachable, *own[index]]))
        return rows

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """Each region's properties, for the exports."""
        records = [row._asdict() for row in self.rows]
        for record, extent in zip(records, self.target.estimate.extents, strict=False):
            record |= zip(("past_low_m2", "past_m2", "past_high_m2"), _to_tenths(extent), strict=True)
        return records

    @cached_property
    def shown_as(self) -> list[str]:
        """For each region, its key in `palette.REGIONS`."""
        return [row.verdict if row.reachable or row.verdict != "undecided" else "out of reach" for row in self.rows]

    @cached_property
    def counts(self) -> dict[str, int]:
        """Regions by verdict."""
        verdicts = self.target.estimate.verdicts
        return {verdict: int(np.sum(verdicts == verdict)) for verdict in ("flagged", "clear", "undecided")}

    @cached_property
    def gap(self) -> Gap | None:
        return largest_gap(self.outcome.water, self.target.sources)

    @property
    def water(self) -> str:
        """What a share is a share of."""
        return "the surveyed water" if self.outcome.partial else "the water"

    @property
    def limit(self) -> str:
        """The question, as in "below 5 mg/L"."""
        return words.past(self.target.estimate.limits, self.target.unit)

    @property
    def answer(self) -> str:
        """One sentence. What follows its last semicolon is a caveat."""
        name, total = self.target.name, len(self.outcome.regions)
        if flagged := self.counts["flagged"]:
            expected = self.target.estimate.expected_wrong_flags
            wrong = "under 0.1" if expected < 0.1 else f"about {rounded(expected, 1 + (expected >= 1))}"
            where = f"{flagged:,} of {many(total, 'region')}"
            return f"Mean {name} is {self.limit} in {where}; we expect {wrong} of these flags to be wrong."
        if self.counts["clear"] == total:
            return f"No region has a mean {name} {self.limit}: {'it is' if total == 1 else f'all {total:,} are'} clear."
        if not self.counts["clear"]:
            return f"The readings cannot tell where mean {name} is {self.limit}: every region is undecided."
        return f"No region of {total:,} is flagged for a mean {name} {self.limit}, but not all are clear."

    @property
    def details(self) -> list[str]:
        """The sentences that follow the answer."""
        return [text for text in (self._remainder, self.extent, self._against_truth) if text]

    @property
    def extent(self) -> str:
        """The area of water past the limit; empty if that is unknown."""
        extent, whole = self.target.estimate.extent, self.outcome.water.area
        if extent is None or extent.estimate is None:
            return ""
        low, share, high = (words.share(part / whole) for part in (extent.low, extent.estimate, extent.high))
        if low == high and low in ("0%", "100%"):
            return f"{'Next to none' if low == '0%' else 'All or nearly all'} of {self.water} is {self.limit}."
        least, area, most = (words.area(part, whole) for part in (extent.low, extent.estimate, extent.high))
        amount = f"Probably none of {self.water}" if share == "0%" else f"About {share} of {self.water} ({area})"
        return (
            f"{amount} is {self.limit}; the {INTERVAL:.0%} interval is {low} to {high} ({least.split()[0]} to {most})."
        )

    @property
    def _remainder(self) -> str:
        clear, undecided = self.counts["clear"], self.counts["undecided"]
        missed, sentences = self.target.estimate.expected_unflagged, []
        if len(self.outcome.regions) not in self.counts.values():  # otherwise the answer has said it all
            sentences.append(
                f"{many(clear, 'region')} {'is' if clear == 1 else 'are'} clear and {undecided:,} undecided."
            )
            if undecided and missed >= 0.5:
                sentences.append(f"We expect about {rounded(max(round(missed), 1))} of them to be {self.limit}.")
        if unreachable := len(self.outcome.unreachable):
            sentences.append(f"The boat cannot reach {many(unreachable, 'region')}.")
        return " ".join(sentences)

    @property
    def _against_truth(self) -> str:
        if (score := self.target.score) is None:
            return ""
        return (
            f"Against the simulated truth: found {score.found:,} of {many(score.positives, 'positive region')} "
            f"(recall {score.recall:.0%}), with {many(score.wrong, 'wrong flag')}."
        )

    def describe(self, index: int) -> str:
        """A few lines on one region, the first with its name and verdict."""
        row, figure = self.rows[index], self.figure
        lines = [f"{region_name(row.name)}: {row.verdict}{'' if row.reachable else ', out of reach'}"]
        if row.mean is None:
            lines.append("Too few readings near it for an estimate")
        else:
            lines.append(f"Mean {figure(row.mean)} {row.unit}")
            lines.append(f"{INTERVAL:.0%} interval: {figure(row.low)} to {figure(row.high)}")
            lines.append(f"Probability {self.limit}: {words.percent(row.probability)}")
        spread = f": mean {figure(row.read_mean)}, from {figure(row.read_min)} to {figure(row.read_max)}"
        return "\n".join([*lines, many(row.readings, "own reading") + spread * bool(row.readings)])

    def date(self, time: float | None) -> datetime | None:
        """A reading's time as a date, where the clock gives dates."""
        if time is None or self.outcome.simulated or not UNIX_TIMES[0] < time < UNIX_TIMES[1]:
            return None
        moment = datetime.fromtimestamp(round(time), self.source.zone or timezone.utc)
        return moment if self.source.zone else moment.replace(tzinfo=None)

    @cached_property
    def dates(self) -> list[datetime]:
        """Of the first reading and the last; empty where the clock gives none."""
        times = self.target.readings[np.isfinite(self.target.readings[:, 0]), 0]
        ends = [self.date(time) for time in (times.min(), times.max())] if len(times) else []
        return [end for end in ends if end]

    @cached_property
    def decimals(self) -> int:
        """Enough to show two digits of a typical interval's width."""
        widths = [row.high - row.low for row in self.rows if row.high is not None and row.low is not None]
        width = float(np.median(widths)) if widths else 0.0
        return int(np.clip(1 - math.floor(math.log10(width)), 0, 8)) if width > 0 else 2

    def figure(self, value: float | None, sign: str = "") -> str:
        """A value of this quantity, to the decimals that mean something."""
        return (
            "–" if value is None else f"{round(value, self.decimals) + 0.0:{sign},.{self.decimals}f}".replace("-", "−")
        )

    @property
    def unseen(self) -> str:
        """How large a patch the readings could have missed."""
        if self.gap is None:
            return ""
        diameter, farthest = (distance(float(f"{length:.2g}")) for length in (self.gap.diameter, self.gap.farthest))
        return (
            f"A round patch {diameter} across could lie unseen between the readings. "
            f"The water farthest from any reading is {farthest} from one."
        )

    @property
    def summary(self) -> dict[str, Any]:
        """This target's entry in summary.json."""
        target, estimate = self.target, self.target.estimate
        moment = self.date(estimate.moment)
        extent = estimate.extent or Extent(0.0, None, self.outcome.water.area)
        return {
            "answer": self.answer,
            **sides(estimate.limits),
            "unit": target.unit,
            "confidence": float(estimate.confidence),
            "moment": moment.isoformat() if moment else None,
            "readings": len(target.readings),
            "doubtful": int(target.doubtful.sum()),
            "rejected": target.rejected,
            **self.counts,
            "expected_wrong_flags": round(float(estimate.expected_wrong_flags), 3),
            "expected_unflagged": round(float(estimate.expected_unflagged), 3),
            "area_past_limit_m2": dict(zip(Extent._fields, _to_tenths(extent), strict=True)),
            "largest_unseen_patch_m": round(self.gap.diameter, 1) if self.gap else None,
            **score_figures(target.score),
            "warnings": target.warnings,
            "notes": list(estimate.notes),
        }


def findings(outcome: Outcome, source: Source, label: str = "") -> list[Findings]:
    """One for each target."""
    return [Findings(outcome, target, source, label) for target in outcome.targets]


def warnings_of(surveys: list[Findings]) -> list[str]:
    """Where the data look wrong. Each says which targets and which survey it is about, unless that is all of them."""
    about: dict[tuple[str, str], list[str]] = {}
    for survey in surveys:
        for text in survey.target.warnings:
            about.setdefault((text, survey.label), []).append(survey.target.name)
    count, warnings = len({survey.target.name for survey in surveys}), []
    for (text, label), names in about.items():
        subject = f"{', '.join(names) if len(names) < count else ''} {label}".strip()
        warnings.append(f"{subject}: {text}" if subject else text)
    return warnings


def score_figures(score: Score | None) -> dict[str, float]:
    """For summary.json; empty where the truth is unknown."""
    return {"recall": score.recall, "wrong_share": score.wrong_share} if score else {}


def plain(number: float) -> float | None:
    """To nine digits, or None for what JSON cannot hold."""
    return float(f"{number:.9g}") if math.isfinite(number) else None


def region_name(name: str) -> str:
    """A grid cell's name is only a number."""
    return f"Region {name}" if name.isdigit() else name


def _to_tenths(extent: Extent) -> list[float | None]:
    return [None if part is None else round(part, 1) for part in extent]
