"""From the command line and a mission's settings to the targets to judge."""

from __future__ import annotations

from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from aas_ros.core.errors import InputError

if TYPE_CHECKING:
    from aas_ros.settings import Settings, Target

ARGUMENTS = "aas.arguments"  # the key in click's `meta` of the command's own arguments, in their order
LIMITS = ("above", "below")
SENSOR = ("unit", "response_time", "delay", "accuracy", "valid_range")
PER_QUANTITY = ("value", "name", "hint", *LIMITS, *SENSOR)


class Quantity(NamedTuple):
    """What the command line says of one target, beyond its settings."""

    value: str | None  # its column or channel
    name: str | None  # what to call it
    unit: str | None
    known: bool  # whether the mission has it
    has_limit: bool  # if not, its settings hold a stand-in


def choose_targets(settings: Settings, options: dict[str, Any], needs_limit: bool) -> tuple[Settings, list[Quantity]]:
    """The settings with one target for each --value or, without that, with the mission's. The options override them."""
    from aas_ros.settings import update

    groups, names = _by_value(options), [target.name for target in settings.targets]
    spare = (name for number in count(1) if (name := f"reading{number if number > 1 else ''}") not in names)
    chosen: dict[str, Quantity] = {}
    changes: dict[str, Any] = {}
    for given in groups:
        limited = any(side in given for side in LIMITS)
        known = [target.name for target in _meant(settings.targets, given, len(groups) == 1)]
        if not known and not limited and needs_limit:
            whose = f" for {given['value']}" if len(groups) > 1 else ""
            pick = f", or pick one of the mission's targets ({', '.join(names)}) with --name" if names else ""
            raise InputError(f"give a limit{whose}: either --above X or --below X, or both{pick}")
        if len(known) > 1 and (limited or "name" in given):
            raise InputError(f"the mission has the targets {', '.join(names)}; pick one with --name")
        for name in known or [next(spare)]:
            if name in chosen:
                raise InputError(f"two quantities are both taken for the target {name}; give each its own --name")
            labels = given.get("value"), given.get("name"), given.get("unit")
            chosen[name] = Quantity(*labels, bool(known), bool(known) or limited)
            own = _changes(given, chosen[name], options["keep_zeros"])
            changes |= {f"{name}.{key}": value for key, value in own.items()}
    kept = replace(settings, targets=tuple(target for target in settings.targets if target.name in chosen))
    return update(kept, {"targets": list(chosen), **changes}), list(chosen.values())


def _meant(targets: tuple[Target, ...], given: dict[str, Any], alone: bool) -> list[Target]:
    """Those of the mission's targets that one quantity's options are about."""
    wanted = given.get("name", given.get("value", "")).casefold()
    named = [
        target for target in targets if wanted in (target.name.casefold(), (target.column or target.name).casefold())
    ]
    return named[:1] or (list(targets) if "value" not in given or (alone and len(targets) == 1) else [])


def _changes(given: dict[str, Any], quantity: Quantity, keep_zeros: bool) -> dict[str, Any]:
    changes = {"earlier_file": None} | {key: given[key] for key in SENSOR if key in given}
    if any(side in given for side in LIMITS):
        changes |= {side: given.get(side) for side in LIMITS}
    elif not quantity.has_limit:
        changes["above"] = sum(given.get("valid_range", (0, 0))) / 2
    if "hint" in given:
        changes["hints"] = given["hint"]
    if keep_zeros:
        changes["zero_is_offline"] = False
    return changes


def _by_value(options: dict[str, Any]) -> list[dict[str, Any]]:
    """The options of each --value; without one, of each --name; without that too, one set.

    Options before the first --value are for all. Others are for the --value before them, or for a run of those.
    """
    shared: dict[str, Any] = {}
    groups: list[dict[str, Any]] = []
    current, previous, opener = [shared], "", "value" if options["value"] else "name"
    for option, value in _in_order(options):
        if option == opener:
            groups.append({opener: value})
            current = [*current, groups[-1]] if previous == opener else groups[-1:]
        elif option == "hint":
            for group in current:
                group["hint"] = [*group.get("hint", shared.get("hint", [])), value]
        else:
            rivals = LIMITS if option in LIMITS else (option,)
            leading = option in LIMITS and current[0] is not shared and any(side in shared for side in LIMITS)
            repeated = len(current) > 1 and any(rival in current[0] for rival in rivals)
            if len(options[opener]) > 1 and (leading or repeated):
                flag = "--" + option.replace("_", "-")
                raise InputError(f"it is not clear which --{opener} {flag} is for: put each after its own --{opener}")
            for group in current:
                group[option] = value
        previous = option
    return [shared | group for group in groups] or [shared]


def _in_order(options: dict[str, Any]) -> list[tuple[str, Any]]:
    """Click gathers each option's values apart, so its parser is asked again for their order."""
    context = click.get_current_context()
    order = context.command.make_parser(context).parse_args(list(context.meta[ARGUMENTS]))[2]
    values = {name: iter(options[name]) for name in PER_QUANTITY}
    return [(option.name, next(values[option.name])) for option in order if option.name in values]
