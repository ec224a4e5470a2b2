"""The experiments behind every published figure."""

from pathlib import Path


def names() -> list[str]:
    """The benchmarks: the modules here that define `run`. They are not imported, so that help stays quick."""
    return sorted(path.stem for path in Path(__file__).parent.glob("*.py") if b"\ndef run(" in path.read_bytes())
