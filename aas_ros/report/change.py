"""What changed between two surveys, as figures and in words. It offers the outputs what `Findings` does."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from aas_ros.mission.change import Change
from aas_ros.mission.outcome import Outcome, TargetOutcome
from aas_ros.report import palette, words
from aas_ros.report.findings import Findings, plain, region_name

FROM_BEFORE = ("verdict", "mean", "low", "high", "readings", "read_mean", "read_min", "read_max")


@dataclass
class Comparison:
    """One target in two surveys. Whatever is not about the change is the later survey's."""

    before: Findings
    after: Findings
    change: Change

    @property
    def surveys(self) -> list[Findings]:
        """The surveys that this result rests on."""
        return [self.before, self.after]

    @property
    def outcome(self) -> Outcome:
        return self.after.outcome

    @property
    def target(self) -> TargetOutcome:
        return self.after.target

    @property
    def limit(self) -> str:
        return self.after.limit

    @property
    def interval(self) -> str:
        """The probability of the change's interval, as in "95%"."""
        return f"{100 * self.change.level:g}%"

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """Each region's properties, for the exports."""
        names = ("change", "change_low", "change_high", "change_probability")
        figures = np.column_stack(self.change[:4]).tolist()
        return [
            {**after, "trend": trend}
            | dict(zip(names, map(plain, numbers), strict=True))
            | {f"before_{key}": before[key] for key in FROM_BEFORE}
            for before, after, trend, numbers in zip(
                self.before.records, self.after.records, self.shown_as, figures, strict=True
            )
        ]

    @cached_property
    def shown_as(self) -> list[str]:
        """For each region, its key in `palette.REGIONS`."""
        return self.change.trends.tolist()

    @cached_property
    def counts(self) -> dict[str, int]:
        """Regions by trend."""
        counts = Counter(self.shown_as)
        return {trend: counts[trend] for trend in palette.TRENDS}

    @property
    def answer(self) -> str:
        """One sentence."""
        name, total = self.target.name, words.many(len(self.shown_as), "region")
        verbs = {"worse": "got worse", "better": "got better", "changed": "crossed the allowed range"}
        if parts := [f"{verb} in {self.counts[trend]:,}" for trend, verb in verbs.items() if self.counts[trend]]:
            listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
            return f"Mean {name} {listed} of {total}."
        if self.counts["no clear change"]:
            return f"Mean {name} shows no clear change in any of {total}."
        return f"The surveys have too little water in common to tell how {name} changed."

    @property
    def details(self) -> list[str]:
        """The sentences that follow the answer."""
        lines, known = [], np.isfinite(self.change.mean)
        if known.any():
            overall = np.average(self.change.mean[known], weights=shapely.area(self.outcome.regions.shapes)[known])
            before, after = (survey.counts["flagged"] for survey in self.surveys)
            then, now = (_share_past(survey) for survey in self.surveys)
            lines += [
                f"The average change is {self.after.figure(overall, '+')} {self.target.unit}".strip() + ".",
                f"Regions flagged as {self.limit}: {before:,} before, and {after:,} after.",
                f"The share of {self.after.water} that is {self.limit} was {then}, and is now {now}.",
            ]
        if unknown := self.counts["unknown"]:
            lines.append(f"{words.many(unknown, 'region')} had too few readings nearby in one of the surveys.")
        return lines

    def describe(self, index: int) -> str:
        """A few lines on one region, the first with its name and trend."""
        record, figure = self.records[index], self.after.figure
        lines = [f"{region_name(record['name'])}: {record['trend']}"]
        lines.append(f"Before {figure(record['before_mean'])}, after {figure(record['mean'])} {record['unit']}")
        if record["change"] is not None:
            change, low, high = (figure(record[key], "+") for key in ("change", "change_low", "change_high"))
            lines += [f"Change {change}", f"{self.interval} interval: {low} to {high}"]
        return "\n".join(lines)

    @property
    def summary(self) -> dict[str, Any]:
        """This target's entry in summary.json."""
        return self.after.summary | {"answer": self.answer, "trends": self.counts, "before": self.before.summary}


Result = Findings | Comparison


def _share_past(survey: Findings) -> str:
    """As in "about 17% (14% to 20%)"."""
    if (extent := survey.target.estimate.extent) is None or extent.estimate is None:
        return "unknown"
    low, share, high = (
        words.share(part / survey.outcome.water.area) for part in (extent.low, extent.estimate, extent.high)
    )
    return f"about {share} ({low} to {high})"
