"""What every benchmark takes and gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

T = TypeVar("T")


@dataclass(frozen=True)
class Options:
    out: Path  # an existing folder for plots and scratch files
    runs: int | None = None  # None: the published number
    seed: int = 0
    data: Path | None = None  # public field data: a folder with lakes/, surveys/ and areas/

    def seeds(self, published_runs: int) -> range:
        return range(self.seed, self.seed + (self.runs or published_runs))


class Figure(NamedTuple):
    name: str
    value: float
    unit: str = ""


def in_parallel(function: Callable[..., T], cases: Iterable[tuple], label: str) -> list[T]:
    """Call `function(*case)` for each case, on every core, with a progress bar."""
    jobs = [delayed(function)(*case) for case in cases]
    return list(tqdm(Parallel(n_jobs=-1, return_as="generator")(jobs), label, len(jobs), leave=False, disable=None))
