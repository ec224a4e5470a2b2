"""What every benchmark takes and gives."""

import json
import resource
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple, TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

from aas_ros.core.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Options:
    out: Path  # an existing folder for plots and scratch files
    runs: int | None = None  # None: the published number
    seed: int = 0
    data: Path | None = None  # public field data: a folder with lakes/, surveys/ and areas/
    quick: bool = False  # small inputs, only to show that it runs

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


def in_fresh_process(function: Callable[..., T], *arguments: object) -> T:
    """Call `function` where its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def peak_megabytes() -> float:
    """This process's peak resident memory."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def run_all(names: Iterable[str], options: Options, say: Callable[[str], object], skip_refusals: bool) -> None:
    """Run benchmarks, print their figures, and save each one's as NAME.json."""
    options.out.mkdir(parents=True, exist_ok=True)
    for name in names:
        module = import_module(f"aas_ros.benchmarks.{name}")
        say(f"\n{name}: {(module.__doc__ or '').splitlines()[0]}")
        try:
            figures = module.run(options)
        except InputError as refusal:
            if not skip_refusals:
                raise
            say(f"  skipped: {refusal}")
            continue
        for figure in figures:
            say(f"  {figure.name:<66}{figure.value:>10.{3 if abs(figure.value) < 1000 else 7}g} {figure.unit}")
        rows = [{**figure._asdict(), "value": float(figure.value)} for figure in figures]
        (options.out / f"{name}.json").write_text(json.dumps(rows, indent=1) + "\n", encoding="utf-8")
