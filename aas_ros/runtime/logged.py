"""A mission log as recorded surveys, so that it can be judged with other files, or on other regions."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from aas_ros.core.errors import InputError
from aas_ros.io.log import replay
from aas_ros.io.surveys import Survey
from aas_ros.io.tracks import Timestamps
from aas_ros.mission.outcome import Outcome


class LoggedSurvey:
    """`area` holds the mission's outlines, so `settings` name no file but the log itself."""

    def __init__(self, path: Path) -> None:
        header, self._history = replay(path)
        self.path, self.area, self._simulated, self._frame = path, header.area, header.simulated, header.frame
        self.settings = replace(
            header.settings,
            area=replace(header.settings.area, file=path, regions=None, keep_out=None),
            targets=tuple(replace(target, hints=None) for target in header.settings.targets),
        )

    def target_name(self, *wanted: str | None) -> str:
        """The first of the `wanted` names that a target of the log has, in any letter case."""
        names = {name.casefold(): name for name in self._history.recordings}
        for name in filter(None, wanted):
            if name.casefold() in names:
                return names[name.casefold()]
        raise InputError(f"{self.path} has only the targets {', '.join(names.values())}; pick from them with --name")

    def surveys(self, name: str) -> list[Survey]:
        """Each boat's usable readings of one target."""
        readings = self._history.recordings[name].readings()
        unit = next(target.unit for target in self.settings.targets if target.name == name)
        surveys = []
        for stream in np.unique(readings.streams[~readings.earlier]):
            times, x, y, values = readings.table[readings.streams == stream].T
            latitude, longitude = self._frame.to_degrees(x, y)
            wet = np.ones(len(values), bool)
            surveys.append(Survey(self.path, name, unit, values, Timestamps(times, True), latitude, longitude, wet))
        if not surveys:
            raise InputError(f"{self.path} has no usable reading of {name}")
        return surveys

    def complete(self, outcome: Outcome, names: list[str]) -> None:
        """Add what surveys cannot hold: refused readings, marks and revisions. `names` are the log's, by target."""

        def moved(x: Any, y: Any) -> tuple[Any, Any]:
            return outcome.frame.to_local(*self._frame.to_degrees(x, y))

        for name, target in zip(names, outcome.targets, strict=True):
            for reason, flat in self._history.recordings[name].refused.items():
                rows = np.array(flat).reshape(-1, 4)
                rows[:, 1], rows[:, 2] = moved(rows[:, 1], rows[:, 2])
                target.rejected_readings[reason] = np.vstack([target.rejected_readings.get(reason, rows[:0]), rows])
        for mark in self._history.marks:
            x, y = moved(mark.x, mark.y)
            outcome.marks.append(replace(mark, x=x, y=y))
        outcome.revisions += [revision.summary for revision in self._history.revisions]
        outcome.simulated |= self._simulated
