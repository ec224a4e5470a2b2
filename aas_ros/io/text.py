"""Open a user's file, whatever program saved it."""

import math
from pathlib import Path
from typing import TextIO

from aas_ros.core.errors import InputError

MAX_BYTES = 1_000_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits is taken: a table has too few words to guess from


def existing_file(path: str | Path) -> Path:
    """The path of a file that exists, has content and is not too large to read."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"{path} is a folder, not a file" if file.is_dir() else f"{path}: no such file")
    size = file.stat().st_size
    if size == 0:
        raise InputError(f"{path} is empty")
    if size > MAX_BYTES:
        raise InputError(f"{path} holds {size / 1e6:,.0f} MB; the limit is {MAX_BYTES / 1e6:,.0f} MB, so split it")
    return file


def open_text(path: str | Path) -> TextIO:
    from charset_normalizer import from_bytes

    file = existing_file(path)
    try:
        with file.open("rb") as stream:
            start = stream.read(2**20).rstrip(bytes(range(128, 256)))  # do not end in the middle of a character
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    fitting = [match.encoding for match in from_bytes(start, cp_isolation=ENCODINGS, threshold=math.inf)]
    if not fitting:
        raise InputError(f"{path} is not text; save it as UTF-8")
    return file.open(encoding=min(fitting, key=ENCODINGS.index).replace("utf_8", "utf_8_sig"), errors="replace")


def read_text(path: str | Path) -> str:
    with open_text(path) as stream:
        return stream.read()
