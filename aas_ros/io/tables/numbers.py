"""Numbers and angles as people write them."""

import re
from collections.abc import Callable, Iterable

import numpy as np

_NUMBER = re.compile(r"([-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?)(|[^\d.,:/+-][^\d]*)")  # and its unit
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
_TIDY = str.maketrans("", "", " \t\u00a0\u202f\u2009'’=\"")
_PLAIN = {0xFEE0 + code: chr(code) for code in range(0x21, 0x7F)} | dict.fromkeys(map(ord, "−–"), "-")  # wide forms too
_PART = r"(\d+(?:[.,]\d+)?(?:E[-+]\d\d?)?)"
_ANGLE = re.compile(rf"([NSEW]?)\s*([-+]?){_PART}(?:[°ºD:\s]+{_PART}(?:['′’:\s]+{_PART})?)?[°º'\"′″’”\s]*([NSEW]?)")


class BadCell(ValueError):
    """A cell that cannot be read without guessing: its text, and the problem. The table adds the file and the line."""


def decimal_marks(cells: Iterable) -> set[str]:
    """The marks that some cell uses beyond doubt for decimals: 1,5 and 1.234,5 show a comma, but 1,234 does not."""
    matches = (_NUMBER.fullmatch(_signed(cell).translate(_TIDY)) for cell in cells if isinstance(cell, str))
    marks = (re.findall("[.,]", match[1]) for match in matches if match and not _GROUPED.fullmatch(match[1]))
    return {found[-1] for found in marks if found and found.count(found[-1]) == 1}


def parse_numbers(cells: np.ndarray, file_marks: set[str]) -> np.ndarray:
    """(n,) floats, NaN where a cell holds no number. The file's other columns settle what 1,234 and 1.234 mean."""
    marks = (cells.dtype == object and decimal_marks(set(cells))) or file_marks
    return parse_each(cells, lambda cell: _number(cell, marks))


def parse_each(cells: np.ndarray, parser: Callable[[str], float]) -> np.ndarray:
    """(n,) finite floats or NaN, from cells that are numbers already or are text for `parser`."""
    distinct = dict.fromkeys(cells if cells.dtype == object else ())
    known = {cell: parser(str(cell)) for cell in distinct if not isinstance(cell, float)}
    numbers = np.array([known.get(cell, cell) for cell in cells] if known else cells, float)
    numbers[np.abs(numbers) > 1e50] = np.nan  # codes for no data, which would overflow
    return numbers


def parse_angle(cell: str) -> float:
    """Signed degrees from 46.25, 46,25, 46.25N, S 46 15.1, 46°15'08"W or NMEA's 4615.13N; NaN from anything else."""
    if not (match := _ANGLE.fullmatch(_signed(cell).upper())):
        return np.nan
    before, sign, *parts, after = match.groups()
    degrees, minutes, seconds = (float(part.replace(",", ".")) if part else 0.0 for part in parts)
    if (before or after) and not parts[1] and len(re.split("[.,]", parts[0])[0]) > 3:
        degrees, minutes = divmod(degrees, 100)
    if minutes >= 60 or seconds > 60:
        raise BadCell(cell, "has more than 60 minutes or seconds")
    return (-1 if sign == "-" or (before or after) in ("S", "W") else 1) * (degrees + minutes / 60 + seconds / 3600)


def parse_pairs(cells: Iterable[str]) -> np.ndarray:
    """(2, n) latitudes and longitudes, from cells that hold both."""
    pairs = []
    for cell in (str(cell).strip(" \t()") for cell in cells):
        splits = (re.split(between, cell) for between in (";", r",\s+", r"(?<=[NS])\s+", r"\s+", ","))
        pairs.append(next((split for split in splits if len(split) == 2), ["", ""]))
    return np.array([[parse_angle(pair[half]) for pair in pairs] for half in (0, 1)])


def _signed(cell: str) -> str:
    """The cell with a plain leading minus, however a spreadsheet shows negatives: −5, (5) or 5-."""
    return re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", cell.strip()[:60].translate(_PLAIN))


def _number(cell: str, marks: set[str]) -> float:
    text = _signed(cell).translate(_TIDY)
    if re.match(r"[<>≤≥][-.,\d]", text):
        raise BadCell(cell, "is a detection limit, not a value; replace it with a number or empty the cell")
    text = match[1] if (match := _NUMBER.fullmatch(text)) else "nan"
    mark = max(".,", key=text.rfind)
    if grouped := _GROUPED.fullmatch(text):
        if not grouped[2] and len(marks) != 1 and (marks or mark == ","):
            raise BadCell(cell, "could have decimals or thousands; write it with a point and no thousands separator")
        if grouped[2] or mark not in (marks or "."):
            return float(text.replace(mark, ""))
    return float(text.replace("," if mark == "." else ".", "").replace(",", ".")) if text.count(mark) < 2 else np.nan
