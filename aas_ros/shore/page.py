"""The page: one file with no outside references. It holds nothing of a mission; its script fetches that."""

import base64
import hashlib
from pathlib import Path
from typing import NamedTuple

import jinja2

from aas_ros.report import palette
from aas_ros.shore.commands import LIFETIME_SECONDS
from aas_ros.shore.picture import TRACE_POINTS

TEMPLATES = Path(__file__).parent / "templates"
SCRIPTS = ("link.js", "map.js", "panel.js", "controls.js")


class Page(NamedTuple):
    html: str
    policy: str  # its Content-Security-Policy, under which no other script runs


def render_page(simulated: bool) -> Page:
    """The page, marked if it shows a simulation."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, undefined=jinja2.StrictUndefined
    )
    constants = f'"use strict";\nconst LIFETIME_SECONDS = {LIFETIME_SECONDS}, TRACE_POINTS = {TRACE_POINTS};\n'
    script = constants + "".join((TEMPLATES / name).read_text(encoding="utf-8") for name in SCRIPTS)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return Page(
        environment.get_template("shore.html").render(palette=palette, simulated=simulated, script=script),
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; "
        "connect-src 'self' ws: wss:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    )
