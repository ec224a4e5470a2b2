"""Refuse, in one line, the libraries of a Linux distribution that are too old for this package."""

import re
from importlib import metadata

from aas_ros.core.errors import InputError

# Those that Ubuntu 22.04 has too old, and the oldest version that works. pip checks the same; rosdep cannot.
OLDEST = {"shapely": (2, 0), "joblib": (1, 3)}
# Matplotlib brings contourpy from 3.6 on. A later contourpy would replace Ubuntu 22.04's NumPy, which ROS was built on.
CONTOURPY = "contourpy<1.3"


def require_libraries() -> None:
    """Raise `InputError` with the pip command that mends this installation, if it needs one. Imports none of them."""
    remedies = {
        f"{name} {version} is too old": f"{name}>={oldest[0]}.{oldest[1]}"
        for name, oldest in OLDEST.items()
        if (version := _version(name)) and tuple(map(int, re.findall(r"\d+", version))) < oldest
    }
    if _version("matplotlib") and not _version("contourpy"):
        remedies["contourpy is missing"] = CONTOURPY
    if remedies:
        wanted = " ".join(f'"{requirement}"' for requirement in remedies.values())
        raise InputError(f"{', '.join(remedies)}: run python3 -m pip install {wanted}")


def _version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None
