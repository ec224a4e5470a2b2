import re
from importlib import metadata
from pathlib import Path

import pytest

import aas_ros
from aas_ros import InputError
from aas_ros.core import libraries

ROOT = Path(__file__).parents[1]


def install(monkeypatch, versions):
    def version(name):
        if name not in versions:
            raise metadata.PackageNotFoundError(name)
        return versions[name]

    monkeypatch.setattr(metadata, "version", version)


def test_ubuntu_22_04_is_told_the_pip_line_of_the_install_page(monkeypatch):
    install(monkeypatch, {"shapely": "1.8.0", "joblib": "0.17.0", "matplotlib": "3.5.1"})
    with pytest.raises(InputError, match=r"^shapely 1\.8\.0 is too old, .*contourpy is missing: run ") as refusal:
        libraries.require_libraries()
    command = str(refusal.value).partition(": run ")[2]
    assert "\n" not in str(refusal.value) and command in (ROOT / "docs" / "install.md").read_text()


@pytest.mark.parametrize(("version", "accepted"), [("1.2.0", False), ("1.3", True), ("1.10.dev0", True)])
def test_versions_are_compared_as_numbers(monkeypatch, version, accepted):
    install(monkeypatch, {"joblib": version})
    try:
        libraries.require_libraries()
    except InputError:
        assert not accepted
    else:
        assert accepted


def test_pip_and_rosdep_are_told_the_same():
    project, package = (ROOT / "pyproject.toml").read_text(), (ROOT / "package.xml").read_text()
    assert f"<version>{aas_ros.__version__}</version>" in package
    for name, (major, minor) in libraries.OLDEST.items():
        assert f'"{name}>={major}.{minor}"' in project
    names = re.findall(r'"([\w-]+)>=', re.search(r"^dependencies = \[(.*?)^\]", project, re.S | re.M)[1])
    keys = {"pyserial": "serial", "beautifulsoup4": "bs4", "pyyaml": "yaml"}
    without_key = {name for name in names if f">python3-{keys.get(name, name)}" not in package}
    assert without_key == {"contourpy", "pyogrio", "xlrd"}  # the install page has these
