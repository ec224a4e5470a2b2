"""Objects with the fields of the search's messages, for tests that need no ROS."""

import math
from types import SimpleNamespace as Message

import shapely

from aas_ros.shore.picture import Picture

LAKE = shapely.box(0, 0, 300, 200)
CELLS = [shapely.box(x, y, x + 100, y + 100) for y in (0, 100) for x in (0, 100, 200)]
OXYGEN = Message(name="oxygen", unit="mg/L", below=5.0, above=math.nan)
PH = Message(name="pH", unit="", below=6.5, above=9.0)


def point(x=math.nan, y=math.nan):
    return Message(x=x, y=y)


def outline(shape):
    return [Message(points=[point(*corner) for corner in ring.coords[:-1]]) for ring in shapely.get_rings(shape)]


def site(lake=LAKE, targets=(OXYGEN, PH), zones=()):
    keep_out = [Message(name=name, removable=True, outline=outline(CELLS[0])) for name in zones]
    return Message(lake=outline(lake), targets=targets, keep_out=keep_out, marks=[])


def regions(names="123456", cells=CELLS):
    """The last is flagged for oxygen, and nothing is known of pH."""
    numbers = {"mean": 4.1234, "std": 0.25, "probability": 0.999}
    unknown = {"mean": math.nan, "std": math.nan, "probability": 0.5, "verdict": "undecided"}
    shapes = [{"name": name, "outline": outline(cell)} for name, cell in zip(names, cells, strict=True)]
    oxygen = [
        Message(target="oxygen", verdict="flagged" if s is shapes[-1] else "clear", **s, **numbers) for s in shapes
    ]
    return Message(regions=oxygen + [Message(target="pH", **shape, **unknown) for shape in shapes])


def boat(name="boat", place=(50, 50), state="searching", troubles=(), value=6.25, age=0.0):
    return Message(
        name=name,
        state=state,
        troubles=troubles,
        position=point(*place),
        home=point(),
        route=[],
        heading=math.nan,
        battery=math.nan,
        endurance_minutes=120.0,
        minutes_left=65.9,
        metres_home=math.inf,
        readings=[Message(target="oxygen", value=value, age=age)],
    )


def status(state="searching", reason="", boats=None, trip=1):
    boats = boats or [boat(state=state)]
    return Message(state=state, reason=reason, boats=boats, trip=trip, minutes=3.0, next_start="go on with this trip")


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


def picture():
    """Of a mission under way. Its clock stands still until the test moves `clock.now`."""
    made = Picture(Clock())
    made.show_site(site())
    made.show_regions(regions())
    made.show_status(status())
    return made
