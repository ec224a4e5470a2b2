"""Ctrl-C as a flag, so that it never lands in the middle of a log write or of clean-up."""

import signal


class Interrupt:
    """Takes over SIGINT and SIGTERM for good. Under launch, SIGINT arrives twice."""

    def __init__(self) -> None:
        self.requested = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._request)

    def _request(self, *_: object) -> None:
        self.requested = True
