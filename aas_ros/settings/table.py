"""The parameter tables of docs/parameters.md. `python -m aas_ros.settings.table` prints them."""

from collections import defaultdict

from aas_ros.settings.flat import parameters
from aas_ros.settings.parameter import Parameter
from aas_ros.settings.schema import LIVE, Settings
from aas_ros.settings.target import Target

SECTIONS = {
    "": "Mission",
    "area": "Area",
    "<target>": "Each target",
    "boat": "Boat",
    "shore": "Shore page",
    "sim": "Simulation",
}


def parameter_tables() -> str:
    """Markdown, with one table per section."""
    rows = defaultdict(list)
    for name, parameter, _ in parameters(Settings(targets=(Target("<target>"),))):
        rows[name.partition(".")[0] if "." in name else ""].append(_row(name, parameter))
    head = ["| Name | Default | Meaning |", "|---|---|---|"]
    return "\n\n".join("\n".join([f"## {title}", "", *head, *rows[section]]) for section, title in SECTIONS.items())


def _row(name: str, parameter: Parameter) -> str:
    default = parameter.default
    shown = f"{default:g}" if isinstance(default, float) else f"`{str(default).lower()}`"
    rules = "; ".join(part for part in (parameter.unit, parameter.allowed) if part)
    meaning = f"{parameter.help} ({rules})" if rules else parameter.help
    live = " †" if name.rpartition(".")[2] in LIVE else ""
    return f"| `{name}`{live} | {'' if default in (None, '') else shown} | {meaning} |"


if __name__ == "__main__":
    print(parameter_tables())
