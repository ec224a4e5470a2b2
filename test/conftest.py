import os
import sys
from pathlib import Path

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# `make test` builds the stand-ins of test/messages here. They come last on the path, so upstream's packages win.
for stand_ins in map(str, Path(sys.prefix).glob("stand_ins/lib/python*/site-packages")):
    sys.path.append(stand_ins)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), stand_ins]))


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public field data beside the checkout. It belongs to others, so it is not shipped."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public field data (../shared/data) is not beside this checkout")
    return folder
