"""From settings to the core's objects."""

from collections.abc import Iterable
from dataclasses import asdict

from shapely.geometry.base import BaseGeometry

from aas_ros.core.inference.model import Model
from aas_ros.core.planning.boat import Boat
from aas_ros.core.regions import Regions
from aas_ros.core.search import AreaSearch
from aas_ros.core.track import Segment, segment_length
from aas_ros.settings import Settings, Target


def new_search(settings: Settings, target: Target, regions: Regions, water: BaseGeometry | None = None) -> AreaSearch:
    return AreaSearch(
        regions,
        above=target.above,
        below=target.below,
        confidence=settings.confidence,
        model=Model(**asdict(target.model)),
        seed=settings.seed,
        water=water,
        accuracy=target.accuracy,
        drift=target.drift,
    )


def tell(search: AreaSearch, segments: Iterable[Segment]) -> None:
    for segment in segments:
        search.tell(segment.footprint, segment.value, time=segment.time, at_least=segment.at_least)


def planned_segment_length(settings: Settings, regions: Regions) -> float:
    """Metres of track merged into one reading, given how far the boats can go."""
    ranges = [(boat.speed * 60 * boat.endurance_minutes, boat.endurance_metres) for boat in settings.boats]
    return float(segment_length(regions, sum(min(by_time, metres or by_time) for by_time, metres in ranges)))


def planned_boat(settings: Settings, segment_metres: float) -> Boat:
    """The boat that the planner prices goals for."""
    speed = settings.boats[0].speed
    if settings.under_way:
        return Boat(speed, reading_interval=segment_metres / speed)
    return Boat(speed, dwell=settings.settling + settings.sample_seconds)
