"""Active area search: find the parts of a lake whose average reading passes a limit.

The exports load on first use, since importing NumPy, SciPy and Shapely takes most of a second.
"""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

__path__ = extend_path(__path__, __name__)  # in a checkout, the generated `msg` package lies elsewhere
__version__ = "0.2.0"

if TYPE_CHECKING:
    from aas_ros.core.errors import InputError
    from aas_ros.core.inference.averages import Footprint
    from aas_ros.core.inference.learned.covariates import Hint
    from aas_ros.core.inference.model import Model
    from aas_ros.core.planning.boat import Boat
    from aas_ros.core.planning.planner import Planner
    from aas_ros.core.planning.policies.base import Policy
    from aas_ros.core.regions import Regions
    from aas_ros.core.search import AreaSearch

__all__ = ["AreaSearch", "Boat", "Footprint", "Hint", "InputError", "Model", "Planner", "Policy", "Regions"]

_MODULES = {
    "AreaSearch": "search",
    "Boat": "planning.boat",
    "Footprint": "inference.averages",
    "Hint": "inference.learned.covariates",
    "InputError": "errors",
    "Model": "inference.model",
    "Planner": "planning.planner",
    "Policy": "planning.policies.base",
    "Regions": "regions",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module("aas_ros.core.libraries").require_libraries()
    globals()[name] = getattr(import_module(f"aas_ros.core.{_MODULES[name]}"), name)
    return globals()[name]
