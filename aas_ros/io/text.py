"""Open a user's file: check that it exists and is within the limits, and parse JSON, XML and zip archives."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from aas_ros.core.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_DOCUMENT_BYTES = 100_000_000  # parsed JSON and XML take about ten times their size in memory

# What parsers, and the code that walks their results, raise on a damaged file.
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, SyntaxError, EOFError, RuntimeError)
_DAMAGE_IN_CONTAINERS = (OSError, expat.ExpatError, zipfile.BadZipFile, zlib.error)


def existing_file(path: str | Path, limit: float = MAX_BYTES) -> Path:
    """The path of a file that exists, has content and holds at most `limit` bytes."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"{path} is a folder, not a file" if file.is_dir() else f"{path}: no such file")
    size = file.stat().st_size
    if size == 0:
        raise InputError(f"{path} is empty")
    if size > limit:
        raise InputError(f"{path} holds {size / 1e6:,.1f} MB; the limit is {limit / 1e6:,g} MB")
    return file


def read_bytes(path: str | Path, limit: float = MAX_DOCUMENT_BYTES) -> bytes:
    """The content of a file of at most `limit` bytes."""
    try:
        return existing_file(path, limit).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


@contextmanager
def reading_as(path: str | Path, kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn what a damaged file raises, a library's own `errors` included, into one line that names the file."""
    damage = _DAMAGE + _DAMAGE_IN_CONTAINERS + errors
    try:
        yield
    except InputError:
        raise
    except damage as error:
        causes = {
            KeyError: f"it has no {error} entry",
            RecursionError: "it is nested too deeply",
            UnicodeDecodeError: "it is not UTF-8 text",
        }
        cause = causes.get(type(error), " ".join(str(error).split()))
        raise InputError(f"{path} cannot be read as {kind}: {cause[:200]}") from error


def read_json(path: str | Path) -> Any:
    """The document in a JSON file."""
    return json.loads(read_bytes(path))


def parse_xml(content: bytes) -> ElementTree.Element:
    """The root of an XML document, with tags free of namespaces: Google Earth uses prefixes that it never declares."""
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: builder.start(tag.rpartition(":")[2], attributes)
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    parser.Parse(content.lstrip(), True)
    return builder.close()


def archive_members(path: Path, suffixes: str | tuple[str, ...], limit: float) -> list[str]:
    """The names in a zip archive that have one of the `suffixes`. Together they may expand to `limit` bytes."""
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(suffixes) and not Path(member.filename).name.startswith("._")  # macOS
        ]
    if (size := sum(member.file_size for member in members)) > limit:
        raise InputError(f"{path} expands to {size / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB")
    return [member.filename for member in members]
