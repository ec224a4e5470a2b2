"""The mission log: append to it, resume from it, and report from it."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from aas_ros.core.errors import InputError
from aas_ros.io.log_format import FORMAT, Header, decode, encode
from aas_ros.mission.estimator import Estimator
from aas_ros.mission.geo import Frame
from aas_ros.mission.history import History
from aas_ros.mission.outcome import Outcome
from aas_ros.mission.records import Record
from aas_ros.mission.site import Site
from aas_ros.mission.summary import summarise
from aas_ros.settings import parameters

PATTERN = "mission-[0-9][0-9][0-9][0-9].jsonl"


class MissionLog:
    """An open log. Records wait in memory until `sync`, which puts all of them on disk or none."""

    def __init__(self, path: Path, frame: Frame, lock: BinaryIO) -> None:
        self.path = path
        self._frame, self._lock = frame, lock
        self._file = path.open("a+b", buffering=0)
        self._size = self._file.seek(-1, os.SEEK_END) + 1
        self._waiting = bytearray(b"" if self._file.read(1) == b"\n" else b"\n")  # ends a torn line

    def append(self, record: Record) -> None:
        self._waiting += encode(record, self._frame)

    def sync(self) -> None:
        """On OSError the file is as it was and the records still wait, so a later call can succeed."""
        if not self._waiting:
            return
        try:
            written = 0
            while written < len(self._waiting):
                written += os.write(self._file.fileno(), self._waiting[written : written + 2**20])
            os.fsync(self._file.fileno())
        except OSError:
            with contextlib.suppress(OSError):
                self._file.truncate(self._size)
            raise
        self._size += written
        self._waiting.clear()

    def close(self) -> None:
        self._file.close()
        self._lock.close()


def open_log(folder: Path, header: Header, opening: Iterable[Record] = ()) -> tuple[MissionLog, History]:
    """Resume the folder's unfinished mission, or begin a new log with the `opening` records."""
    with contextlib.ExitStack() as on_failure:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = on_failure.enter_context((folder / ".lock").open("ab"))
            _take(lock, folder)
            path, history = _choose(folder, header)
            if history is None:
                _create(path, header, opening)
                history = replay(path)[1]
            log = MissionLog(path, header.frame, lock)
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
    """Read a log, or the newest in a folder. It may be open in a running node."""
    path = path.expanduser()
    if path.is_dir():
        if not (logs := sorted(path.glob(PATTERN))):
            raise InputError(f"{path} holds no mission log")
        path = logs[-1]
    try:
        with path.open("rb") as file:
            header = Header.decode(file.readline(), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None

    def records() -> Iterator[Record]:
        with path.open("rb") as file:
            file.readline()
            yield from decode(file, header.frame, path)

    return header, records()


def replay(path: Path) -> tuple[Header, History]:
    header, records = read_records(path)
    history = History(header.settings.targets, header.segment_length, header.settings.under_way)
    for record in records:
        history.add(record)
    return header, history


def read_outcome(path: Path | str) -> Outcome:
    """The verdicts of a finished or unfinished mission, from its log alone."""
    header, history = replay(Path(path))
    settings, site = header.settings, Site(header.area, header.settings)
    history.cut_all()
    return summarise(history, site, Estimator(settings, site), header.simulated)


def _take(lock: BinaryIO, folder: Path) -> None:
    import fcntl  # not on Windows, where logs are only read

    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # the system frees it however the process ends
    except BlockingIOError:
        raise InputError(f"another node is using the log in {folder}: stop it, or choose another log_dir") from None


def _choose(folder: Path, header: Header) -> tuple[Path, History | None]:
    """The file to write, and the history of its mission if that is to be resumed."""
    number = 0
    if logs := sorted(folder.glob(PATTERN)):
        newest = logs[-1]
        logged, history = replay(newest)
        if not history.started:
            return newest, None  # it holds only settings, which may have been corrected since
        if not history.ending:
            if difference := _difference(logged, header):
                raise InputError(
                    f"{newest} is an unfinished mission with {difference}: "
                    "change that back to resume it, or choose another log_dir"
                )
            return newest, history
        number = int(newest.stem.split("-")[1])
    return folder / f"mission-{number + 1:04d}.jsonl", None


def _difference(logged: Header, wanted: Header) -> str:
    if logged.simulated != wanted.simulated:
        return "simulated readings" if logged.simulated else "real readings"
    if logged.area != wanted.area:
        return "another area"
    before = {name: value for name, _, value in parameters(logged.settings)}
    for name, parameter, value in parameters(wanted.settings):
        if not parameter.wiring and not name.startswith("sim.") and before.get(name) != value:
            return f"{name} = {before.get(name)}, not {value}"
    return ""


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
