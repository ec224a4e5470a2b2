"""Settings to and from dotted names, the form that ROS parameters and the mission log use."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from aas_ros.core.errors import InputError
from aas_ros.settings.boat import BoatSettings
from aas_ros.settings.parameter import Parameter, Paths, user_path
from aas_ros.settings.schema import MAX_BOATS, Settings
from aas_ros.settings.target import Target

T = TypeVar("T")

TARGETS = Parameter(list, None, "Names of the measured quantities. Each has a section of its own")
BOATS = Parameter(list, None, "Names of a fleet's boats. A section of that name overrides `boat` for that boat")
LONGEST_NAME = 80  # characters that a message repeats
ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


def parse(values: Mapping[str, Any]) -> Settings:
    """Validate nested or dotted `values`."""
    flat = {name: value for name, value in dotted(values) if name.split(".")[0] not in ROS_OWN}
    targets = TARGETS.check("targets", flat.get("targets")) or ()
    boats = BOATS.check("boats", flat.get("boats")) or ()
    _check_sections(targets + boats)
    blank = Settings(targets=tuple(Target(name) for name in targets), boats=tuple(map(BoatSettings, ("boat", *boats))))
    _refuse_unknown(flat, ["targets", "boats", *(name for name, _, _ in _walk_all(blank))])

    shared = _fill(BoatSettings(), "boat.", flat)
    fleet = [replace(shared, name=name, namespace=shared.topic(name)) for name in boats]
    settings = replace(
        _fill(Settings(), "", flat),
        targets=tuple(_with_topic(_fill(target, f"{target.name}.", flat)) for target in blank.targets),
        boats=tuple(_fill(boat, f"{boat.name}.", flat) for boat in fleet) or (shared,),
    )
    _check_datum(settings.area.datum)
    for target in settings.targets:
        _check_target(target)
    _check_boats(settings)
    return settings


def parameters(settings: Settings) -> Iterator[tuple[str, Parameter, Any]]:
    """Yield each parameter's dotted name, declaration and plain value (None, bool, number, text or list)."""
    names = [boat.name for boat in settings.boats]
    yield "targets", TARGETS, [target.name for target in settings.targets] or None
    yield "boats", BOATS, None if names == ["boat"] else names
    for name, parameter, value in _walk_all(settings):
        yield name, parameter, _plain(value)


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else list(map(_plain, value)) if isinstance(value, tuple) else value


def flatten(settings: Settings) -> dict[str, Any]:
    """The values that are set, by dotted name. `parse` turns them back into equal settings."""
    return {name: value for name, _, value in parameters(settings) if value is not None}


def update(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Return validated settings with some values changed. `None` restores a default; `boat.*` reaches every boat."""
    flat = flatten(settings)
    for name, value in dotted(changes):
        section, _, key = name.partition(".")
        for each in [f"{boat.name}.{key}" for boat in settings.boats] if section == "boat" else [name]:
            flat[each] = value
    return parse({name: value for name, value in flat.items() if value is not None})


def with_boats(settings: Settings, count: int) -> Settings:
    """Replace the boats by `count` copies of the first, named boat1, boat2, ... if there are several."""
    if not 1 <= count <= MAX_BOATS:
        raise InputError(f"boats must be from 1 to {MAX_BOATS}, not {count}")
    if count == len(settings.boats) == 1:
        return settings
    names = [f"boat{number}" for number in range(1, count + 1)] if count > 1 else ["boat"]
    first = _relative(settings.boats[0])  # so that each copy has its own topics
    boats = tuple(replace(first, name=name, namespace=name if count > 1 else "") for name in names)
    return replace(settings, boats=boats, targets=tuple(map(_relative, settings.targets)))


def named_files(settings: Settings) -> list[Path]:
    """Every path that the settings hold."""
    values = [one for _, _, value in _walk_all(settings) for one in (value if isinstance(value, tuple) else [value])]
    return [value for value in values if isinstance(value, Path)]


def anchor_paths(flat: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Take the relative paths among dotted values from `folder`."""
    every = _walk_all(Settings(targets=(Target("target"),)))
    keys = {name.split(".")[-1] for name, parameter, _ in every if parameter.kind in (Path, Paths)}

    def anchored(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(anchored, value))
        return str(folder / user_path(value.strip())) if isinstance(value, str) and value.strip() else value

    return {name: anchored(value) if name.split(".")[-1] in keys else value for name, value in flat.items()}


def dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the leaves of nested sections under their dotted names."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _walk(section: Any, prefix: str) -> Iterator[tuple[str, Parameter, Any]]:
    for field in fields(section):
        value = getattr(section, field.name)
        if is_dataclass(value):
            yield from _walk(value, f"{prefix}{field.name}.")
        elif field.metadata:
            yield prefix + field.name, field.metadata["parameter"], value


def _walk_all(settings: Settings) -> Iterator[tuple[str, Parameter, Any]]:
    yield from _walk(settings, "")
    named: list[Target | BoatSettings] = [*settings.targets, *settings.boats]
    for section in named:
        yield from _walk(section, f"{section.name}.")


def _fill(section: T, prefix: str, flat: Mapping[str, Any]) -> T:
    changes = {}
    for field in fields(section):  # type: ignore[arg-type]
        name, present = prefix + field.name, getattr(section, field.name)
        if is_dataclass(present):
            changes[field.name] = _fill(present, f"{name}.", flat)
        elif field.metadata and name in flat:
            changes[field.name] = field.metadata["parameter"].check(name, flat[name])
    return replace(section, **changes)  # type: ignore[type-var]


def _relative(section: T) -> T:
    topics = {name: value for name, value in vars(section).items() if name.endswith(("topic", "_action", "_namespace"))}
    return replace(section, **{name: value.lstrip("/") for name, value in topics.items() if value})  # type: ignore[type-var]


def _with_topic(target: Target) -> Target:
    return replace(target, topic=target.topic or f"sensors/{target.name}")


def _refuse_unknown(flat: Mapping[str, Any], known: list[str]) -> None:
    for name in flat:
        if name in known:
            continue
        if len(name) > LONGEST_NAME:
            raise InputError(f"unknown parameter {name[:LONGEST_NAME]}...")
        section, _, key = name.partition(".")
        if name.split(".")[-1].isdigit():
            raise InputError(f"unknown parameter {name}: is that a decimal comma? Write 0.5, not 0,5")
        if example := next((other for other in known if other.startswith(f"{name}.")), None):
            raise InputError(f"{name} must be a section with keys such as {example}")
        if close := get_close_matches(name.lower(), known, n=1, cutoff=0.8):
            raise InputError(f"unknown parameter {name}: did you mean {close[0]}?")
        if key in {field.name for field in fields(Target)} and not any(k.startswith(f"{section}.") for k in known):
            raise InputError(f"unknown parameter {name}: is {section} missing from targets?")
        raise InputError(f"unknown parameter {name}")


def _check_sections(names: tuple[str, ...]) -> None:
    taken = {"boat", *ROS_OWN, *(field.name for field in fields(Settings))}
    taken.remove("shore")  # none of its keys is a boat's or a target's
    for name in names:
        if name in taken:
            raise InputError(f"{name} cannot name a target or a boat: the name is already in use")
        taken.add(name)


def _check_datum(datum: tuple[float, float] | None) -> None:
    if datum and not (abs(datum[0]) <= 90 and abs(datum[1]) <= 180):
        raise InputError(f"area.datum must be [latitude, longitude] in degrees, not {list(datum)}")


def _check_target(target: Target) -> None:
    name = target.name
    limits = [limit for limit in (target.below, target.above) if limit is not None]
    if not limits:
        raise InputError(f"{name} needs a limit: {name}.above, {name}.below or both")
    if len(limits) == 2 and limits[0] >= limits[1]:
        raise InputError(
            f"all water is below {limits[0]:g} or above {limits[1]:g}: "
            f"to flag what is outside a range, {name}.below must be less than {name}.above"
        )
    for limit in limits:
        if target.valid_range and not target.valid_range[0] < limit < target.valid_range[1]:
            raise InputError(f"{name}.valid_range must be [lowest, highest] with the limit {limit:g} in between")
        if target.saturation is not None and target.saturation <= limit:
            raise InputError(f"{name}.saturation must be above the limit {limit:g}, or the sensor cannot tell")


def _check_boats(settings: Settings) -> None:
    if len(settings.boats) > MAX_BOATS:
        raise InputError(f"boats lists {len(settings.boats)} names; the limit is {MAX_BOATS}")
    owners: dict[str, str] = {}
    for boat in settings.boats:
        if boat.link == "mavlink" and not boat.connection:
            raise InputError(f"{boat.name}.connection is needed for the mavlink link")
        goals = {"goal_pose": boat.goal_topic, "nav2": boat.nav2_action, "mavros": boat.mavros_namespace}
        topics = [goals.get(boat.link), boat.position_topic, *(target.topic for target in settings.targets)]
        used = [boat.topic(topic) for topic in topics if topic]
        for source in used + ([str(boat.connection)] if boat.link == "mavlink" else []):
            if owners.setdefault(source, boat.name) != boat.name:
                raise InputError(f"{owners[source]} and {boat.name} both use {source}: each boat needs its own")
