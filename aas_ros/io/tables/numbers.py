"""Numbers and angles as people write them."""

import re
from collections.abc import Iterable

import numpy as np

_NUMBER = re.compile(r"([-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?)(|[^\d.,:/+-][^\d]*)")  # and its unit
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_TIDY = str.maketrans("", "", " \t\u00a0\u202f\u2009'’=\"")
_PLAIN = {0xFEE0 + code: chr(code) for code in range(0x21, 0x7F)} | dict.fromkeys(map(ord, "−–"), "-")  # wide forms too
_PART = r"(\d+(?:[.,]\d+)?)"
_ANGLE = re.compile(rf"([NSEW]?)\s*([-+]?){_PART}(?:[°ºD:\s]+{_PART}(?:['′’:\s]+{_PART})?)?[°º'\"′″’”\s]*([NSEW]?)")


class BadCell(ValueError):
    """A cell that cannot be read without guessing. The table adds the file and the line."""

    def __init__(self, text: str, problem: str) -> None:
        super().__init__(f"{text!r} {problem}")
        self.text = text
        self.problem = problem


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell uses beyond doubt for decimals: 1,5 and 1.234,5 show a comma, but 1,234 does not."""
    marks = set()
    for cell in cells:
        if (match := _NUMBER.fullmatch(_signed(cell).translate(_TIDY))) and (found := re.findall("[.,]", match[1])):
            mark = found[-1]
            if found.count(mark) == 1 and not _GROUPED[mark].fullmatch(match[1]):
                marks.add(mark)
    return marks


def parse_numbers(cells: list[str], file_marks: set[str]) -> np.ndarray:
    """Floats, NaN where a cell holds no number. The file's other columns settle what 1,234 and 1.234 mean."""
    if "," not in file_marks and (numbers := _plain_floats(cells)) is not None:
        return numbers
    distinct = dict.fromkeys(cells)
    marks = decimal_marks(distinct) or file_marks or {"."}
    known = {cell: _number(cell, marks, sure=bool(file_marks) or marks != {"."}) for cell in distinct}
    return np.array([known[cell] for cell in cells])


def parse_degrees(cells: list[str]) -> np.ndarray:
    """Signed degrees from 46.25, 46,25, 46.25N, S 46 15.1, 46°15'08"W or NMEA's 4615.13N; NaN from anything else."""
    if (numbers := _plain_floats(cells)) is not None:
        return numbers
    return np.array([_degrees(cell) for cell in cells])


def parse_pairs(cells: list[str]) -> np.ndarray:
    """A row of latitudes and a row of longitudes, from cells that hold both."""
    pairs = []
    for cell in cells:
        splits = (re.split(between, cell.strip(" \t()")) for between in (";", r",\s+", r"(?<=[NS])\s+", r"\s+", ","))
        pairs.append(next((split for split in splits if len(split) == 2), ["", ""]))
    return np.array([parse_degrees([pair[half] for pair in pairs]) for half in (0, 1)])


def _plain_floats(cells: list[str]) -> np.ndarray | None:
    try:
        return np.array([float("nan" if cell in ("", "NA") else cell) for cell in cells])
    except ValueError:
        return None


def _signed(cell: str) -> str:
    """The cell with a plain leading minus, however a spreadsheet shows negatives: −5, (5) or 5-."""
    text = cell.strip() if cell.isascii() else cell.strip().translate(_PLAIN)
    return re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text) if text.endswith((")", "-")) else text


def _number(cell: str, marks: set[str], sure: bool) -> float:
    text = _signed(cell).translate(_TIDY)
    if re.match(r"[<>≤≥][-.,\d]", text):
        raise BadCell(cell, "is a detection limit, not a value; replace it with a number or empty the cell")
    match = _NUMBER.fullmatch(text)
    if not match:
        return np.nan
    text = match[1]
    last = max(".,", key=text.rfind)
    if last in text and _GROUPED[last].fullmatch(text):
        if text.count(last) == 1 and (len(marks) > 1 or (last == "," and not sure)):
            raise BadCell(
                cell, "could have decimals or thousands; write it with a decimal point and no thousands separator"
            )
        if last not in marks or text.count(last) > 1:
            return float(text.replace(last, ""))
    try:
        return float(text.replace("," if last == "." else ".", "").replace(",", "."))
    except ValueError:
        return np.nan


def _degrees(cell: str) -> float:
    match = _ANGLE.fullmatch(_signed(cell).upper())
    if not match:
        return np.nan
    before, sign, *parts, after = match.groups()
    degrees, minutes, seconds = (float(part.replace(",", ".")) if part else 0.0 for part in parts)
    if (before or after) and not parts[1] and len(re.split("[.,]", parts[0])[0]) > 3:
        degrees, minutes = divmod(degrees, 100)
    if minutes >= 60 or seconds > 60:
        raise BadCell(cell, "has more than 60 minutes or seconds")
    negative = sign == "-" or (before or after) in ("S", "W")
    return (-1 if negative else 1) * (degrees + minutes / 60 + seconds / 3600)
