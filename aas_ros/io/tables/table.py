"""The one reader of tables: CSV and xlsx, as sondes and spreadsheets save them."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from aas_ros.core.errors import InputError
from aas_ros.io.tables.layout import SAMPLE_ROWS, Layout, Row, find_layout, find_separator, is_datum, split_lines
from aas_ros.io.tables.numbers import BadCell, decimal_marks, parse_numbers
from aas_ros.io.text import existing_file, open_text

MAX_ROWS = 5_000_000
_CHUNK_ROWS = 20_000
_GLUE = "\x1f"  # a column is kept as a few long strings, in a fifth of the memory that its cells would take
_UNIT = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\s*$|\s+(\S+/\S+|%.*|°\s?[CF]|[NFR][TNF]U|PSU|pp[mbt]|m|ft|m?V)$", re.I)


class Table:
    """Columns are read when first asked for, so a wide file costs no more memory than a narrow one."""

    def __init__(self, path: Path, rows: Callable[[], Iterator[Row]], sample: list[Row], layout: Layout) -> None:
        self.path = path
        self.names = layout.names
        self.has_header = bool(layout.header)
        self.preamble = layout.preamble
        self._rows = rows
        self._layout = layout
        self._sample = sample[layout.start :]
        self._chunks: dict[int, list[str]] = {}
        self._lines = np.empty(0, int)

    def __len__(self) -> int:
        if not self._chunks:
            self.load([0])
        return len(self._lines)

    def column(self, wanted: str | int) -> int:
        """The index of a column that a user names, or numbers from 1. Case, punctuation and unit do not matter."""
        if isinstance(wanted, int):
            return wanted
        key = plain(wanted)
        tests: list[Callable[[str], bool]] = [
            lambda name: name == wanted,
            lambda name: plain(name) == key,
            lambda name: plain(split_unit(name)[0]) == key,
            lambda name: not key.isdigit() and key != "last" and f" {key} " in f" {plain(name)} ",
        ]
        for test in tests:
            matches = [index for index, name in enumerate(self.names) if test(name)]
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise InputError(f"{self.path}: {wanted!r} could be {self.listing(matches)}; give its number")
        if key == "last":
            return len(self.names) - 1
        if wanted.strip().isdecimal() and 1 <= int(wanted) <= len(self.names):
            return int(wanted) - 1
        if not self.has_header:
            raise InputError(f"{self.path} has no header, so give {wanted!r} as a number from 1 to {len(self.names)}")
        raise InputError(f"{self.path} has no column {wanted!r}; it has {self.listing(range(len(self.names)))}")

    def find(self, *patterns: str) -> int | None:
        """The first column with data whose plain name matches a pattern, trying the patterns in order."""
        for pattern in patterns:
            for index, name in enumerate(self.names):
                if re.fullmatch(pattern, plain(name)) and (len(self._sample) > 100 or any(self.sample(index))):
                    return index
        return None

    def listing(self, columns: Iterable[int]) -> str:
        return ", ".join(f"{index + 1} {self.names[index]!r}" for index in islice(columns, 60))

    def sample(self, column: int) -> list[str]:
        """The first cells of a column, without reading the file."""
        return [row[column].strip() for row in self._sample if column < len(row)]

    def texts(self, column: str | int) -> list[str]:
        index = self.column(column)
        self.load([index])
        return [cell for chunk in self._chunks[index] for cell in chunk.split(_GLUE)]

    def numbers(self, column: str | int) -> np.ndarray:
        """A column as floats, NaN where a cell holds no number."""
        marks = decimal_marks(cell for row in self._sample[:50] for cell in row)
        return self.parse(column, partial(parse_numbers, file_marks=marks))

    def parse(self, column: str | int, parser: Callable[[list[str]], np.ndarray]) -> np.ndarray:
        try:
            return parser(self.texts(column))
        except BadCell as error:
            raise self.refusal(self.column(column), error) from error

    def refusal(self, column: int, error: BadCell) -> InputError:
        line = self._lines[self.texts(column).index(error.text)]
        return InputError(f"{self.path}, line {line}: {error.text.strip()!r} in {self.names[column]!r} {error.problem}")

    def load(self, columns: Iterable[int | None]) -> None:
        """Read several columns in one pass over the file."""
        new = sorted({column for column in columns if column is not None} - set(self._chunks))
        if not new:
            return
        chunks: dict[int, list[str]] = {column: [] for column in new}
        lines = []
        body = iter(tqdm(self._body(), "Reading", unit=" rows", unit_scale=True, delay=1, leave=False, disable=None))
        while batch := list(islice(body, _CHUNK_ROWS)):
            lines.append(np.array([line for line, _ in batch]))
            for column in new:
                chunks[column].append(_GLUE.join([row[column].replace(_GLUE, "") for _, row in batch]))
            if len(lines) * _CHUNK_ROWS > MAX_ROWS:
                raise InputError(f"{self.path} has more than {MAX_ROWS:,} rows; split it")
        self._chunks.update(chunks)
        self._lines = np.concatenate(lines)

    def _body(self) -> Iterator[tuple[int, Row]]:
        """The rows of data with their line numbers, each as wide as the header."""
        header, width = self._layout.header, len(self.names)
        headings = {cell for cell in header if cell}
        order = None  # exports that are joined end to end repeat the header, and may reorder it
        for line, row in enumerate(islice(self._rows(), self._layout.start, None), self._layout.start + 1):
            if not any(row) or row[0].startswith("#"):
                continue
            if row[0] in headings and 2 * len(headings.intersection(row)) > len(headings):
                order = None if row == header else [row.index(cell) if cell in row else None for cell in header]
                continue
            if order:
                row = [row[index] if index is not None and index < len(row) else "" for index in order]
            if len(row) < width:
                row = row + [""] * (width - len(row))
            elif len(row) > width and any(map(is_datum, row[width:])):
                raise InputError(
                    f"{self.path}, line {line} has {len(row)} cells where the table has {width} columns; "
                    "a decimal comma needs quotes or another separator"
                )
            yield line, row


def read_table(path: str | Path, sheet: str | None = None) -> Table:
    file = existing_file(path)
    if file.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: save this spreadsheet as .xlsx or CSV")
    sheets = _workbook(file) if file.suffix.lower() in (".xlsx", ".xlsm") else {"": _text_sheet(file)}
    tables = {}
    for title, rows in sheets.items():
        sample = list(islice(rows(), SAMPLE_ROWS))
        if layout := find_layout(sample):
            tables[title] = Table(file, rows, sample, layout)
    if not tables:
        raise InputError(f"{path} holds no table of numbers")
    chosen = [table for title, table in tables.items() if not (sheet and title) or title.casefold() == sheet.casefold()]
    if len(chosen) != 1:
        raise InputError(f"{path} has tables on the sheets {', '.join(map(repr, tables))}; name one with --sheet")
    return chosen[0]


def plain(name: str) -> str:
    """A column's name in lower case, as words with single spaces between them."""
    return " ".join(re.findall(r"[^\W_]+|%", unicodedata.normalize("NFKC", name).casefold().replace("μ", "u")))


def split_unit(name: str) -> tuple[str, str]:
    """Part "ODO mg/L" or "ODO (mg/L)" into the quantity and its unit."""
    match = _UNIT.search(name)
    return (name[: match.start()], match[1] or match[2] or "") if match and match.start() else (name, "")


def _text_sheet(path: Path) -> Callable[[], Iterator[Row]]:
    def lines() -> Iterator[str]:
        with open_text(path) as stream:
            yield from (line.replace("\0", "") for line in stream)  # a power cut leaves NULs in a logger's file

    def rows() -> Iterator[Row]:
        separator = find_separator(list(islice(lines(), SAMPLE_ROWS)) or [""])
        reader, done = split_lines(lines(), separator), 0
        try:
            for row in reader:
                if reader.line_num > done + 1 and any(_holds_a_row(cell, separator) for cell in row):
                    raise csv.Error
                done = reader.line_num
                yield row
        except csv.Error as error:
            raise InputError(f"{path}, line {done + 1} has a quote that never closes, or is not a table") from error

    return rows


def _holds_a_row(cell: str, separator: str) -> bool:
    """A remark may run over several lines, but a stray quote swallows the data after it."""
    return any(sum(map(is_datum, line.split(separator))) > 2 for line in cell.split("\n")[1:])


def _workbook(path: Path) -> dict[str, Callable[[], Iterator[Row]]]:
    import openpyxl

    try:
        with warnings.catch_warnings(), path.open("rb") as stream:
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(stream.read()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, LookupError, ValueError, OSError) as error:
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}") from error

    def rows(title: str) -> Iterator[Row]:
        book[title].reset_dimensions()  # some programs state the sheet's size wrongly
        for values in book[title].iter_rows(values_only=True):
            yield ["" if value is None else str(value) for value in values]

    return {sheet.title: partial(rows, sheet.title) for sheet in book.worksheets if sheet.sheet_state == "visible"}
