"""The one reader of tables, as sondes and spreadsheets save them."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from aas_ros.core.errors import InputError
from aas_ros.io.tables.layout import Layout, find_layout, is_datum, split_lines
from aas_ros.io.tables.numbers import BadCell, decimal_marks, parse_numbers
from aas_ros.io.tables.sheets import delimited, read_sheets
from aas_ros.io.text import existing_file, reading_as

MAX_ROWS, MAX_COLUMNS = 5_000_000, 2_000
_UNIT = re.compile(r" ?[(\[]([^()\[\]]*)[)\]]$| (\S+/\S+|%.*|° ?[CF]|[NFR][TNF]U|PSU|pp[mbt]|m|ft|m?V)$", re.I)
_SERIAL = re.compile(r" ?[(\[](#?\d+|[^()\[\]]*\bS/?N\b[^()\[\]]*|[^()\[\]/]*\d{4}[^()\[\]/]*)[)\]]| #?\w*\d{5}\w*$")
_NO_DATA = re.compile(rb'\n(?:#(?![A-Z/0]+[!?]|N/A)|"?(?i:total|sum|mean|average|minimum|maximum):?"?[\t,;|])[^\n]*')


class Table:
    """A sheet's rows below its header, blank ones included. Columns are parsed when first asked for."""

    def __init__(self, path: Path, text: bytes, layout: Layout) -> None:
        self.path, self.names, self.has_header = path, layout.names, bool(layout.header)
        self.preamble = "".join(layout.above[: layout.titles])
        self._layout, self._text = layout, _aligned(memoryview(text)[len("".join(layout.above).encode()) :], layout)
        self._marks = decimal_marks(cell for row in layout.sample[:50] for cell in row)
        self._cells: dict[int, np.ndarray] = {}
        if self._text.count(b"\n") > MAX_ROWS + 1 or len(self.names) > MAX_COLUMNS:
            raise InputError(f"{path} has more than {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns; split it")
        if b'"' in self._text.translate(None, bytes(set(range(256)) - set(b'"\n'))).replace(b'""', b""):  # an odd one
            self._check_quotes(layout.separator)

    def _check_quotes(self, separator: str) -> None:
        for quoted in re.finditer(rb'"(?<=[\n %s]")[^"]*(""[^"]*)*("?)' % separator.encode(), self._text):
            below = quoted[0].decode().split("\n", 9)[1:9]  # a remark may run over lines, but holds no rows of data
            if not quoted[2] or any(sum(map(is_datum, line.split(separator))) > 1 for line in below):
                raise self._refusal(self._text.count(b"\n", 0, quoted.start()) - 1, " has a quote that never closes")

    def column(self, wanted: str | int) -> int:
        """The index of a column that a user names, or numbers from 1. Case, punctuation and unit do not matter."""
        matches = [wanted] if isinstance(wanted, int) else self.matches(wanted)
        if len(matches) > 1:
            raise InputError(f"{self.path}: {wanted!r} could be {self.listing(matches)}; give its number")
        if not (matches or self.has_header):
            raise InputError(f"{self.path} has no header, so give {wanted!r} as a number from 1 to {len(self.names)}")
        if not matches:
            raise InputError(f"{self.path} has no column {wanted!r}; it has {self.listing(range(len(self.names)))}")
        return matches[0]

    def matches(self, wanted: str) -> list[int]:
        """The columns that fit best: as written, in plain words, without their unit, by number, or by one word."""
        key = plain(wanted)
        tests: list[Callable[[int, str], bool]] = [
            lambda index, name: name == wanted,
            lambda index, name: plain(name) == key,
            lambda index, name: plain(split_unit(name)[0]).replace(" ", "") == key.replace(" ", ""),
            lambda index, name: str(index + 1) == (str(len(self.names)) if key == "last" else wanted.strip()),
            lambda index, name: f" {key} " in f" {plain(name)} ",
        ]
        return next(filter(None, ([i for i, name in enumerate(self.names) if test(i, name)] for test in tests)), [])

    def find(self, *patterns: str) -> list[int]:
        """The columns whose plain names match, in the order of the patterns. Those that start empty come last."""
        found = [i for pattern in patterns for i, name in enumerate(self.names) if re.fullmatch(pattern, plain(name))]
        return sorted(dict.fromkeys(found), key=lambda index: not any(self.sample(index)))

    def listing(self, columns: Iterable[int]) -> str:
        """The numbers and names of columns, for a message."""
        return ", ".join(f"{index + 1} {self.names[index]!r}" for index in list(columns)[:60])

    def sample(self, column: int) -> list[str]:
        """The first cells of a column, without parsing the file."""
        return [row[column].strip() for row in self._layout.sample if column < len(row)]

    def numbers(self, column: str | int) -> np.ndarray:
        """A column as (n,) floats, NaN where a cell holds no number."""
        return self.parse(self.column(column), lambda cells: parse_numbers(cells, self._marks))

    def parse(self, column: int, parser: Callable[[np.ndarray], np.ndarray] = np.asarray) -> np.ndarray:
        """What `parser` makes of a column's (n,) cells, which are floats or text. A `BadCell` becomes a refusal."""
        self.load([column])
        try:
            return parser(cells := self._cells[column])
        except BadCell as error:
            row = int(np.argmax([str(cell).strip().startswith(error.args[0].strip()) for cell in cells]))
            raise self._refusal(row, f": {str(cells[row])[:60]!r} in {self.names[column]!r} {error.args[1]}") from error

    def load(self, columns: Iterable[int | None]) -> None:
        """Parse several columns in one pass over the file. Dates and NMEA's angles keep their leading zeros."""
        if not (new := {column for column in columns if column is not None}.difference(self._cells)):
            return
        width, separator = len(self.names), self._layout.separator
        as_text = {i for i in new if len(self._marks) > 1 or any(re.match(r"0\d", cell) for cell in self.sample(i))}
        with reading_as(self.path, "a table"), warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # footers and remarks mix text with numbers
            cells = pd.read_csv(
                io.BytesIO(self._text),
                sep=r"\s+" if separator == " " else separator,
                usecols=[*new, width],
                index_col=False,
                dtype={str(column): object for column in as_text.union(new.intersection(self.find(".*(dat|dd).*")))},
                decimal="," if self._marks == {","} else ".",
                skipinitialspace=True,
                skip_blank_lines=False,
            )
        for row in (row for row, cell in cells[str(width)].dropna().items() if is_datum(str(cell))):
            raise self._refusal(row, f" has over {width} cells; a decimal comma needs quotes or another separator")
        self._cells |= {column: cells[str(column)].to_numpy() for column in new}

    def unload(self, columns: Iterable[int | None]) -> None:
        """Free the memory that parsed columns take."""
        self._cells = {column: cells for column, cells in self._cells.items() if column not in columns}

    def _refusal(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {len(self._layout.above) + 1 + row}{problem}")


def read_table(path: str | Path, sheet: str | None = None) -> Table:
    """The table in a file. `sheet` picks one of a workbook's sheets, or of a GeoPackage's layers."""
    with reading_as(path, "a table", csv.Error):
        sheets = read_sheets(file := existing_file(path))
        tables = {title: Table(file, text, layout) for title, text in sheets.items() if (layout := find_layout(text))}
    if not tables:
        raise InputError(f"{path} holds no table of numbers")
    chosen = [table for title, table in tables.items() if not (sheet and title) or title.casefold() == sheet.casefold()]
    if len(chosen) > 1:  # a meter's sheet of settings has numbers too, but no clock or position
        chosen = [table for table in chosen if table.find(r".*\b(time|date|lat).*")]
    if len(chosen) != 1:
        raise InputError(f"{path} has tables on the sheets {', '.join(map(repr, tables))}; name one with --sheet")
    return chosen[0]


def plain(name: str) -> str:
    """A column's name in lower case, as words with single spaces between them."""
    return " ".join(re.findall(r"[^\W_]+|%", unicodedata.normalize("NFKC", name).casefold().replace("μ", "u")))


def split_unit(name: str) -> tuple[str, str]:
    """Part "ODO mg/L" or "ODO (mg/L) (123456)" into the quantity and its unit. A serial number is neither."""
    match = _UNIT.search(name := _SERIAL.sub("", name.replace("（", "(").replace("）", ")")).strip() or name)
    return (name[: match.start()].rstrip(","), match[1] or match[2] or "") if match and match.start() else (name, "")


def _aligned(body: memoryview, layout: Layout) -> bytes:
    """Rows of data under a header of column numbers, with a spare column that catches rows which are too long.

    Comments and totals become blank lines. So do the headers of joined exports, whose columns may be in another order.
    """
    header, separator, headings = layout.header, layout.separator, set(filter(None, layout.header))
    text = b"".join([separator.join(map(str, range(len(layout.names) + 1))).encode(), b"\n", body])
    last, widths = text.rfind(b"\n") + 1, [len(row) for row in layout.sample[:-1] if row]
    if text.count(separator.encode(), last) + 1 < min(widths, default=0):  # a power cut can leave 10.5 as 1
        text = text[:last]
    text = _NO_DATA.sub(b"\n", text)
    first, *blocks = re.split(rf'\n(?=[ "\t,;|]*(?:{"|".join(map(re.escape, headings)) or "#"}))'.encode(), text)
    pieces, order = [first], header
    for line, end, rest in (block.partition(b"\n") for block in blocks):
        if 2 * len(headings.intersection(row := next(split_lines([line.decode()], separator)))) > len(headings):
            line, order = b"", row
        pieces.append(line + end + rest)
        if order != header:
            rows = split_lines(io.StringIO(pieces[-1].decode() + "\n"), separator)
            named = (dict(zip(order, row, strict=False)) for row in rows)
            pieces[-1] = delimited(([row.get(name, "") for name in header] for row in named), separator)[:-1]
    return b"\n".join(pieces)
