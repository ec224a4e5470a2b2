"""The sheets of any file that holds a table, each as delimited UTF-8 text."""

import csv
import io
import re
import warnings
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

from aas_ros.core.errors import InputError
from aas_ros.io import gis
from aas_ros.io.signatures import EXCEL, OLD_EXCEL, format_of
from aas_ros.io.text import MAX_BYTES, MAX_DOCUMENT_BYTES, archive_members, read_bytes, reading_as


def read_sheets(path: Path) -> dict[str, bytes]:
    """Each sheet's text by its title. The content tells the format, since loggers call HTML and text ".xls" too."""
    if path.suffix.lower() in gis.SUFFIXES:
        return {layer.name: delimited(layer.rows()) for layer in gis.read_layers(path)}
    if (kind := format_of(path)) in (EXCEL, OLD_EXCEL):
        with reading_as(path, str(kind), Exception), warnings.catch_warnings():  # xlrd raises a bare Exception
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            if kind == OLD_EXCEL:
                sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
                return {title: delimited(sheet.to_numpy()) for title, sheet in sheets.items()}
            archive_members(path, ".xml", 5 * MAX_DOCUMENT_BYTES)
            with pd.ExcelFile(path) as file:  # row by row: read_excel fills the rectangle up to a stray, far cell
                shown = [sheet for sheet in file.book.worksheets if sheet.sheet_state == "visible"]
                for sheet in shown:
                    sheet.reset_dimensions()  # some programs state the size wrongly
                return {sheet.title: delimited(islice(sheet.values, 2**20)) for sheet in shown}
    if kind:
        raise InputError(f"{path} is {kind}, which is not read as a table; export it as CSV")
    text = UnicodeDammit(read_bytes(path, MAX_BYTES), user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
    content = (text or "").encode().replace(b"\0", b"")  # a power cut leaves NULs in a logger's file
    if not re.match(rb"(?is)\s*<.*?<table", content):
        return {"": content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")}
    from lxml import html

    rows = html.fromstring(content, parser=html.HTMLParser(encoding="utf-8")).iter("tr")
    return {"": delimited((cell.text_content() for cell in row.iterchildren("td", "th")) for row in rows)}


def delimited(rows: Iterable[Iterable], separator: str = "\t") -> bytes:
    """Rows of cells as text, one line per row."""
    cells = (["" if cell is None else " ".join(str(cell).split()) for cell in row] for row in rows)
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(cells)
    return text.getvalue().encode()
