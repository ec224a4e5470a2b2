"""Run a node: `python -m aas_ros.ros NODE [ARGUMENTS]`. The scripts in lib/aas_ros call this."""

import os
import sys
from importlib import import_module

from aas_ros.core.errors import InputError
from aas_ros.core.libraries import require_libraries
from aas_ros.ros.launching.installation import require_ros
from aas_ros.ros.launching.interrupt import Interrupt

NODES = ("area_search_node", "shore_node", "sim_sensor_node", "sim_boat_node")


def main(argv: list[str]) -> None:
    """Run the node that `argv` names first. Bad input ends the process with one line."""
    if not argv or argv[0] not in NODES:
        sys.exit(f"name a node: {', '.join(NODES)}")
    name, interrupt = argv[0], Interrupt()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # threads slow our small solves down
    try:
        require_ros()
        require_libraries()
        from aas_ros.ros.launching.arguments import read_arguments
        from aas_ros.ros.launching.running import run

        arguments = read_arguments(name, argv[1:])
        run(import_module(f"aas_ros.ros.{name}").NODE, arguments, interrupt)
    except (InputError, OSError) as error:
        sys.exit(f"{name}: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"{name}: the Python module {error.name} is not installed: see docs/install.md")


if __name__ == "__main__":
    main(sys.argv[1:])
