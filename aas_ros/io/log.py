"""The mission log: append to it, resume from it, and report from it."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from aas_ros.core.errors import InputError
from aas_ros.io.log_format import FORMAT, UPGRADED, VERSION, Header, decode, encode
from aas_ros.mission.estimator import Estimator
from aas_ros.mission.history import History
from aas_ros.mission.outcome import Outcome
from aas_ros.mission.records import EARLIER, Change, Record, Revision, Sample
from aas_ros.mission.site import Site
from aas_ros.mission.summary import summarise
from aas_ros.mission.terms import Terms
from aas_ros.settings import Settings

PATTERN = "mission-[0-9][0-9][0-9][0-9].jsonl"


class MissionLog:
    """A folder's open log. Records wait in memory until `sync`, which puts all of them on disk or none.

    `append` never waits, even while another thread is in `sync`.
    """

    def __init__(self, path: Path, header: Header, lock: BinaryIO) -> None:
        self._lock, self._writing = lock, threading.Lock()
        self._lines: deque[bytes] = deque()
        self._size, self._opening, self._waiting = 0, b"", bytearray()
        self._open(path, header)

    def append(self, record: Record) -> None:
        """Queue a record for the next `sync`."""
        self._lines.append(encode(record, self._frame))

    def sync(self) -> None:
        """On OSError the file is as it was and the records still wait, so a later call can succeed."""
        with self._writing:
            while self._lines:
                self._waiting += self._lines.popleft()
            if not self._waiting:
                return
            data, written = self._opening + self._waiting, 0
            try:
                while written < len(data):
                    written += os.write(self._file.fileno(), data[written : written + 2**20])
                os.fsync(self._file.fileno())
            except OSError:
                with contextlib.suppress(OSError):
                    self._file.truncate(self._size)
                raise
            self._size, self._opening = self._size + written, b""
            self._waiting.clear()

    def begin_next(self, header: Header, opening: Iterable[Record]) -> History:
        """Leave this file whole, and go on in the folder's next. On OSError this one stays open."""
        self.sync()
        path, left = _after(self.path), self._file
        _create(path, header, opening)
        with self._writing:
            self._open(path, header)
        left.close()
        return _fold(path)[1]

    def close(self) -> None:
        """Release the file and the folder. What has not been synced is dropped."""
        self._file.close()
        self._lock.close()

    def _open(self, path: Path, header: Header) -> None:
        self._file = path.open("a+b", buffering=0)
        self.path, self.header, self._frame = path, header, header.frame
        self._size = self._file.seek(-1, os.SEEK_END) + 1
        torn = self._file.read(1) != b"\n"
        self._opening = b"\n" * torn + UPGRADED * (header.version < VERSION)  # goes before the first new record


def open_log(folder: Path, header: Header, opening: Iterable[Record], now: float) -> tuple[MissionLog, History]:
    """Resume the folder's survey if it is not closed at the time `now`, or begin a log with the `opening` records.

    A resumed log keeps its own header. Where `header` differs from it, the history ends with a revision.
    """
    with contextlib.ExitStack() as on_failure:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = on_failure.enter_context((folder / ".lock").open("ab"))
            _take(lock, folder)
            log, history = _resume_or_begin(folder, header, opening, now, lock)
        except OSError as error:
            raise InputError(f"cannot write a mission log in {folder}: {error.strerror}") from None
        on_failure.pop_all()
    return log, history


def is_log(path: Path) -> bool:
    """Whether `path` is a mission log, or a folder of them."""
    if not path.is_file():
        return any(path.glob(PATTERN))
    with path.open("rb") as file:
        return FORMAT.encode() in file.read(100)


def read_records(path: Path) -> tuple[Header, Iterator[Record]]:
    """Read a log, or a folder's latest survey. It may be open in a running node."""
    path = path.expanduser()
    try:
        path = _latest_survey(path) if path.is_dir() else path
        with path.open("rb") as file:
            header = Header.decode(file.readline(), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None

    def records() -> Iterator[Record]:
        with path.open("rb") as file:
            file.readline()
            yield from decode(file, header, path)

    return header, records()


def replay(path: Path) -> tuple[Header, History]:
    """A log's history, and its header with the settings and keep-out zones as last revised."""
    header, history, terms = _fold(path)
    return replace(header, settings=terms.settings, area=terms.restrict(header.area)), history


def read_outcome(path: Path | str) -> Outcome:
    """The verdicts of a finished or unfinished survey, from its log alone."""
    header, history = replay(Path(path))
    settings, site = header.settings, Site(header.area, header.settings)
    history.cut_all()
    return summarise(history, site, Estimator(settings, site), header.simulated)


def _fold(path: Path) -> tuple[Header, History, Terms]:
    header, records = read_records(path)
    history = History(header.settings.targets, header.segment_length, header.settings.under_way)
    for record in records:
        history.add(record)
    try:
        terms = Terms.of(header.settings, header.area, history.revisions)
        if _names(terms.settings) != _names(header.settings):
            raise InputError("it changes the targets or the boats")
    except InputError as error:
        raise InputError(f"{path}: a revision is damaged: {error}") from None
    return header, history, terms


def _names(settings: Settings) -> list[str]:
    return [target.name for target in settings.targets] + [boat.name for boat in settings.boats]


def _latest_survey(folder: Path) -> Path:
    """The newest log with a usable reading of its own, or else the newest that was started."""
    if not (logs := sorted(folder.glob(PATTERN), reverse=True)):
        raise InputError(f"{folder} holds no mission log")
    started = None
    for log in logs:
        for record in read_records(log)[1]:
            if isinstance(record, Sample) and record.boat != EARLIER and not record.rejected:
                return log
            started = started or (log if isinstance(record, Change) else None)
    if started is None:
        raise InputError(f"{folder} holds no survey: no mission was started")
    return started


def _take(lock: BinaryIO, folder: Path) -> None:
    import fcntl  # not on Windows, where logs are only read

    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # the system frees it however the process ends
    except BlockingIOError:
        raise InputError(f"another node is using the log in {folder}: stop it, or choose another log_dir") from None


def _resume_or_begin(
    folder: Path, header: Header, opening: Iterable[Record], now: float, lock: BinaryIO
) -> tuple[MissionLog, History]:
    path = max(folder.glob(PATTERN), default=None)
    if path:
        logged, history, terms = _fold(path)
        is_open = history.started and not history.is_closed(now, header.settings.survey_gap_hours)
        try:
            revision = _difference(logged, terms, header, max(history.last_time, 0.0))
        except InputError as error:
            if is_open and history.on_trip:
                advice = "change that back to resume it, or choose another log_dir"
                raise InputError(f"{path} is an unfinished mission with {error}: {advice}") from None
            terms = Terms(terms.file, {k: zone for k, zone in terms.zones.items() if zone.intersects(header.area.lake)})
        else:
            if is_open:
                log = MissionLog(path, logged, lock)
                if revision:
                    history.add(revision)
                    log.append(revision)
                return log, history
            terms = terms.after(revision) if revision else terms
        opening = chain(opening, terms.carried_over())
        path = _after(path) if history.started else path  # which holds only settings, and they may be corrected
    path = path or folder / "mission-0001.jsonl"
    _create(path, header, opening)
    return MissionLog(path, header, lock), _fold(path)[1]


def _difference(logged: Header, terms: Terms, wanted: Header, time: float) -> Revision | None:
    if logged.simulated != wanted.simulated:
        raise InputError("simulated readings" if logged.simulated else "real readings")
    return terms.reloaded(time, wanted.settings, wanted.area, logged.area, live=False)


def _after(path: Path) -> Path:
    return path.with_name(f"mission-{int(path.stem.split('-')[1]) + 1:04d}.jsonl")


def _create(path: Path, header: Header, opening: Iterable[Record]) -> None:
    """The log appears whole or not at all."""
    draft, frame = path.with_suffix(".part"), header.frame
    with draft.open("wb") as file:
        file.write(header.encode())
        file.writelines(encode(record, frame) for record in opening)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)
