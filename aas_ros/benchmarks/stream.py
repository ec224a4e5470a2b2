"""A real search node fed a sensor at 100 Hz and GPS at 50 Hz for ten minutes (--runs sets the minutes)."""

from pathlib import Path
from tempfile import TemporaryDirectory

from aas_ros.benchmarks.common import Figure, Options
from aas_ros.ros.launching.installation import require_ros


def run(options: Options) -> list[Figure]:
    """Dropped readings, and gaps between statuses."""
    require_ros()
    from aas_ros.ros.sim.stream import stream

    seconds = 1 if options.quick else 60 * (options.runs or 10)
    with TemporaryDirectory(dir=options.out) as folder:
        result = stream(Path(folder).absolute(), seconds, position_rate=50, sensor_rate=100)
    return [
        Figure("readings sent", result.sent),
        Figure("readings dropped", result.sent - result.logged),
        Figure("longest gap between statuses (one is due every 0.25 s)", result.longest_gap, "s"),
    ]
