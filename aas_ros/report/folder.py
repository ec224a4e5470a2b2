"""Replace the files of a result together, so that a folder never holds some old ones and some new."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from aas_ros.core.errors import InputError

SUMMARY = "summary.json"  # leaves first and arrives last, so a folder that has it is whole even after a power cut
REPORT_FILES = (
    "report.html",
    "map.png",
    "estimate.tif",
    "regions.geojson",
    "regions.csv",
    "regions.kml",
    "track.geojson",
    "cleaned.csv",
    "rejected.csv",
    SUMMARY,
)
REHEARSAL_FILES = ("compare.csv", "compare.json", "compare.png")


@contextmanager
def written_aside(out: Path) -> Iterator[Path]:
    """Give an empty folder to write in. If the block ends well, its files replace those of the same names in `out`."""
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".aas-", dir=out) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        old.mkdir()
        yield new
        names = sorted((path.name for path in new.iterdir()), key=lambda name: name == SUMMARY)
        if folders := [out / name for name in names if (out / name).is_dir()]:
            raise InputError(f"{folders[0]} is a folder, so a result cannot take its name")
        moves = [(out / name, old / name) for name in reversed(names) if (out / name).exists()]
        _move_all(moves + [(new / name, out / name) for name in names])


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or, after an error or Ctrl-C, none."""
    begun = []
    try:
        for source, destination in moves:
            begun.append((source, destination))
            source.replace(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not source.exists():
                destination.replace(source)
        raise
