"""The settings and keep-out zones in force, and the revisions by which they change during a survey."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from aas_ros.core.errors import InputError
from aas_ros.mission.events import Fence
from aas_ros.mission.records import Revision
from aas_ros.mission.site import FURTHEST, Area, Point, Site
from aas_ros.settings import Settings, parameters, update
from aas_ros.settings.schema import FIXED, LIVE

FILE_ZONES = "mission file"  # the name of the zones in `area.keep_out`
FENCE = "fence of "  # and the boat's name
UNRELATED = {"area.grid", "log_dir", "shore.address", "shore.port", "shore.host_name"}  # to a survey under way
MAX_ZONES, MAX_CORNERS, MAX_NAME = 100, 1000, 60


@dataclass(frozen=True)
class Terms:
    file: Settings  # as the mission file has them
    zones: dict[str, BaseGeometry]  # by name, in longitude and latitude
    overrides: dict[str, Any] = field(default_factory=dict)  # a client's; each lasts until the file changes that value

    @classmethod
    def of(cls, settings: Settings, area: Area, revisions: list[Revision]) -> "Terms":
        """Those that a survey began with, after its `revisions`."""
        terms = cls(settings, {} if area.keep_out is None else {FILE_ZONES: area.keep_out})
        for revision in revisions:
            terms = terms.after(revision)
        return terms

    @cached_property
    def settings(self) -> Settings:
        """Those in force."""
        return update(self.file, self.overrides) if self.overrides else self.file

    def restrict(self, area: Area) -> Area:
        """An area with these keep-out zones and fences in place of its own."""
        fences = [zone for name, zone in self.zones.items() if name.startswith(FENCE)]
        others = [zone for name, zone in self.zones.items() if not name.startswith(FENCE)]
        return replace(area, keep_out=_union(others), fenced=_union(fences))

    def applied_to(self, site: Site) -> Site:
        """The site under these terms: the same object if they change nothing of it."""
        return site.revised(self.restrict(site.area), self.settings)

    def after(self, revision: Revision) -> "Terms":
        """The terms once a revision is made. InputError names a value that is impossible."""
        file = update(self.file, revision.settings) if revision.settings else self.file
        zones = {name: zone for name, zone in (self.zones | revision.zones).items() if zone is not None}
        kept = {name: value for name, value in self.overrides.items() if name not in revision.settings}
        return Terms(file, zones, kept | revision.overrides)

    def check(self, revision: Revision, site: Site) -> None:
        """Raise InputError if a value is impossible, or if no water would be left. Slow."""
        self.after(revision).applied_to(site).water  # noqa: B018

    def reloaded(self, time: float, settings: Settings, area: Area, logged: Area, live: bool) -> Revision | None:
        """What a mission file changes, if anything. InputError names a change that this survey cannot take.

        `settings` have their datum and cell size filled in. Unless `live`, the node is only starting.
        """
        if (area.lake, area.regions) != (logged.lake, logged.regions):
            raise InputError("another area")
        before = {name: value for name, _, value in parameters(self.file)}
        changes = {}
        for name, _, value in parameters(settings):
            if before.get(name) == value or name.startswith("sim.") or name in UNRELATED:
                continue
            key = name.rpartition(".")[2]
            if key in FIXED or (live and key not in LIVE):
                raise InputError(f"{name} = {before.get(name)}, not {value}")
            changes[name] = value
        zones = {} if area.keep_out == self.zones.get(FILE_ZONES) else {FILE_ZONES: area.keep_out}
        words = [*_in_words(changes), *["the mission file's keep-out zones changed"] * len(zones)]
        return Revision(time, ", ".join(words), changes, zones=zones) if words else None

    def from_client(self, site: Site, zone: str, corners: list[Point], boat: str, minutes: float) -> Revision:
        """A client's change to a zone, to the time budget, or to both. What is empty or 0 stays as it is.

        The zone's `corners` are in local metres; with none it is removed. With no `boat`, all get the budget.
        """
        if not (zone or corners or minutes):
            raise InputError("name a keep-out zone or a time budget")
        zones = {zone: self._client_zone(site, zone, corners)} if zone or corners else {}
        names = [each.name for each in self.file.boats if boat in ("", each.name)]
        if not names:
            raise InputError(f"the mission has no boat {boat!r}")
        overrides = {f"{name}.endurance_minutes": minutes for name in names if minutes}
        words = [f"keep-out zone {name!r} {'added' if corners else 'removed'}" for name in zones] + _in_words(overrides)
        return Revision(0.0, ", ".join(words), {}, overrides, zones)

    def with_fence(self, time: float, fence: Fence, site: Site) -> Revision | None:
        """The part of the lake that an autopilot's fence shuts, as a zone; None if that is already so."""
        inside, outside = (
            [site.frame.project(each).buffer(0) for each in shapes] for shapes in (fence.inside, fence.outside)
        )
        shut = [site.lake.difference(each.buffer(-fence.margin)) for each in inside] + [
            each.buffer(fence.margin) for each in outside
        ]
        local = shapely.union_all(shut).intersection(site.lake).buffer(0)
        name, zone = FENCE + fence.boat, None if local.is_empty else site.frame.unproject(local)
        if zone == self.zones.get(name):
            return None
        return Revision(
            time, f"{name} {'no longer limits' if zone is None else 'limits'} the routes", zones={name: zone}
        )

    def carried_over(self) -> list[Revision]:
        """The clients' changes, as the opening records of another survey."""
        zones: dict[str, BaseGeometry | None] = {name: zone for name, zone in self.zones.items() if is_removable(name)}
        words = [*_in_words(self.overrides), *(f"keep-out zone {name!r}" for name in zones)]
        return [Revision(0.0, f"kept: {', '.join(words)}", {}, self.overrides, zones)] if words else []

    def _client_zone(self, site: Site, name: str, corners: list[Point]) -> BaseGeometry | None:
        if not name.strip() or len(name) > MAX_NAME or not name.isprintable():
            raise InputError(f"a zone needs a name of 1 to {MAX_NAME} printable characters")
        if not is_removable(name):
            raise InputError(f"the zone {name!r} is not a client's to change")
        if not corners:
            if name not in self.zones:
                raise InputError(f"there is no zone {name!r}")
            return None
        if not 3 <= len(corners) <= MAX_CORNERS or len({*self.zones, name}) > MAX_ZONES:
            raise InputError(f"there may be {MAX_ZONES} zones, each with 3 to {MAX_CORNERS:,} corners")
        if not all(abs(x) + abs(y) < FURTHEST for x, y in corners) or not (zone := shapely.Polygon(corners)).is_valid:
            raise InputError("a zone's corners must be metres from the datum, and its outline must not cross itself")
        if not zone.intersects(site.lake):
            raise InputError("the zone lies outside the lake")
        return site.frame.unproject(zone)


def is_removable(zone: str) -> bool:
    """Whether the zone of this name is a client's."""
    return zone != FILE_ZONES and not zone.startswith(FENCE)


def _union(zones: list[BaseGeometry]) -> BaseGeometry | None:
    return shapely.union_all(shapely.make_valid(zones)) if len(zones) > 1 else next(iter(zones), None)


def _in_words(changes: dict[str, Any]) -> list[str]:
    return [f"{name} = {'unset' if value is None else value}" for name, value in changes.items()]
