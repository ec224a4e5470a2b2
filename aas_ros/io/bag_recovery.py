"""The files of a ROS 2 bag, with what is whole saved from those that a power cut left unfinished."""

import logging
import mmap
import shutil
import sqlite3
import struct
from contextlib import closing, suppress
from pathlib import Path

SUFFIXES = (".db3", ".mcap")
_MAGIC = b"\x89MCAP0\r\n"
_HEADER, _FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 1, 2, 3, 4, 5, 6, 15  # MCAP's kinds of record
_RECORD = struct.Struct("<BQ")  # its kind and its length
_CHUNK_HEAD = struct.Struct("<28xI8x")  # the length of its compression's name; without one, the records follow


def storage_files(path: Path) -> list[Path]:
    """The files that hold a bag's messages. `path` is its folder or one of them."""
    return [file for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.suffix.lower() in SUFFIXES]


def readable_parts(path: Path, scratch: Path) -> list[Path]:
    """Paths that together give a bag's messages. Mended copies go in the folder `scratch`; the bag is left as it is."""
    metadata = path / "metadata.yaml"
    if metadata.is_file() and b"zstd" in metadata.read_bytes():  # only this file says how the rest is compressed
        return [path]
    parts = []
    for file in storage_files(path):
        is_mcap, copy = file.suffix.lower() == ".mcap", scratch / file.name.lower()
        if (_mcap_is_whole if is_mcap else _sqlite_is_whole)(file):
            parts.append(file)
            continue
        logging.getLogger(__name__).warning(f"{file} was not closed, so only its whole messages are read.")
        if (_mend_mcap if is_mcap else _mend_sqlite)(file, copy):
            parts.append(copy)
    return parts


def _mcap_is_whole(file: Path) -> bool:
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - len(_MAGIC)))
        return stream.tell() > 0 and stream.read() == _MAGIC


def _mend_mcap(file: Path, copy: Path) -> bool:
    """Copy the whole records, and end them with a footer that has no index. False if there are none."""
    if not file.stat().st_size:
        return False
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = len(data)
        while end and not (tail := data[max(0, end - 2**20) : end].rstrip(b"\0")):  # blocks that were never written
            end = max(0, end - 2**20)
        end, start, messages = max(0, end - 2**20) + len(tail), len(_MAGIC), False
        with copy.open("wb") as mended:
            mended.write(data[:start])
            while start + _RECORD.size + 22 <= end:  # no message is shorter
                kind, length = _RECORD.unpack_from(data, start)
                body = start + _RECORD.size
                if kind == _CHUNK and body + _CHUNK_HEAD.size <= end and not _CHUNK_HEAD.unpack_from(data, body)[0]:
                    start = body + _CHUNK_HEAD.size  # step inside, since the last chunk may hold minutes of messages
                    continue
                if kind in (0, _DATA_END) or body + length > end:
                    break
                if kind in (_HEADER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK):
                    mended.write(data[start : body + length])
                start, messages = body + length, messages or kind in (_MESSAGE, _CHUNK)
            mended.write(_RECORD.pack(_FOOTER, 20) + bytes(20) + _MAGIC)
    return messages


def _journals(file: Path) -> list[Path]:
    paths = (file.with_name(file.name + ending) for ending in ("-wal", "-journal"))
    return [path for path in paths if path.is_file() and path.stat().st_size]


def _sqlite_is_whole(file: Path) -> bool:
    with (
        suppress(sqlite3.DatabaseError),
        closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as db,
    ):
        db.execute("SELECT 1 FROM messages LIMIT 1")
        return not _journals(file) and db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    return False


def _mend_sqlite(file: Path, copy: Path) -> bool:
    """Apply the journal, then copy each table's rows up to the first damaged page. False if no message is left."""
    damaged = copy.with_suffix(".damaged")
    for part in (file, *_journals(file)):
        shutil.copyfile(part, f"{damaged}{part.name.removeprefix(file.name)}")
    with (
        closing(sqlite3.connect(damaged)) as old,
        closing(sqlite3.connect(copy)) as new,
        suppress(sqlite3.DatabaseError),
    ):
        old.execute("PRAGMA writable_schema = ON")  # opens a file that is shorter than its header says
        for name, creation in old.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall():
            new.execute(creation)
            with suppress(sqlite3.DatabaseError):
                for row in old.execute(f'SELECT * FROM "{name}"'):
                    new.execute(f'INSERT INTO "{name}" VALUES ({", ".join("?" * len(row))})', row)
        new.commit()
        return new.execute("SELECT 1 FROM messages").fetchone() is not None
    return False
