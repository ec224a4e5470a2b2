"""The mission files that ship."""

from pathlib import Path

import pytest

from aas_ros.io.mission_file import read_mission
from aas_ros.settings.boat import LINKS


@pytest.mark.parametrize("kind", LINKS)
def test_each_links_mission_file_loads_and_opens_its_link(rig, kind):
    settings = read_mission(Path(__file__).parents[2] / "config" / f"{kind}.yaml")
    (boat,), (target,) = settings.boats, settings.targets
    assert (boat.link, target.below) == (kind, 5)
    assert settings.log_dir
    assert settings.area.datum or kind in ("mavros", "mavlink")
    rig.open(**{**vars(boat), **rig.navigator.settings}).until(lambda: rig.ours)
    rig.under_way()
