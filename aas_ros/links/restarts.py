"""Telling that an autopilot has restarted, even while it could not be heard."""

import math

from aas_ros.links.telemetry import SILENCE, Telemetry

LATE_SECONDS = 3.0  # a step back in the autopilot's clock that is more than a late packet
RESTARTED = "the autopilot restarted"
UNCERTAIN = "the autopilot may have restarted while it was not heard"


class RestartWatch:
    """The autopilot's clock settles it. Where MAVROS withholds that, only a kept target rules a restart out."""

    def __init__(self) -> None:
        self.checking = False  # a silence has not been accounted for yet
        self._uptime: float | None = None
        self._uptime_at = 0.0
        self._ever_heard = False
        self._back_at = math.inf  # when the last silence ended

    def update(self, telemetry: Telemetry, heard: bool, target_kept: bool, elapsed: float) -> str:
        """Take one poll's messages, and return the fault that they show, or "".

        `target_kept` says that the boat is armed and still holds the target that it had before a silence.
        """
        heartbeat, uptime = telemetry.heartbeat.value, telemetry.uptime.value
        if not heard or heartbeat is None:
            self.checking, self._back_at = self._ever_heard, math.inf
            return ""
        self._ever_heard, self._back_at = True, min(self._back_at, elapsed)
        if (uptime is not None and self._clock_restarted(uptime, elapsed)) or heartbeat.mode == "INITIALISING":
            self.checking = False
            return RESTARTED
        answered = uptime is not None and (heartbeat.mode != "GUIDED" or telemetry.echo.value is not None)
        if self.checking and (target_kept or answered or elapsed - self._back_at > SILENCE):
            self.checking = False
            return "" if target_kept or uptime is not None else UNCERTAIN
        return ""

    def _clock_restarted(self, uptime: float, elapsed: float) -> bool:
        """Whether it went back, or is nearer to the length of a silence than to that plus its last reading."""
        if uptime == self._uptime:
            return False
        before, silence = self._uptime, elapsed - self._uptime_at
        self._uptime, self._uptime_at = uptime, elapsed
        return before is not None and uptime < max(before, silence + before / 2) - LATE_SECONDS
