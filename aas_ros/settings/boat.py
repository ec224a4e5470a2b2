"""The parameters of one boat: its link, its budget and how it drives."""

from dataclasses import dataclass

from aas_ros.settings.parameter import declare

LINKS = ("goal_pose", "nav2", "mavros", "mavlink")


@dataclass(frozen=True)
class BoatSettings:
    name: str = "boat"
    link: str = declare(str, "goal_pose", "How goals reach the navigator", choices=LINKS)
    connection: str | None = declare(
        str, None, "`mavlink`: pymavlink address, such as `udpin:127.0.0.1:14551` or `/dev/ttyACM0`"
    )
    baud: int = declare(int, 115200, "`mavlink`: speed of a serial connection", low=1200)
    system_id: int | None = declare(
        int, None, "`mavlink`: the vehicle, where several share a connection", low=1, high=254
    )
    namespace: str = declare(str, "", "Prefix of the boat's relative topics. In a fleet: its name")
    goal_topic: str = declare(str, "goal_pose", "`goal_pose`: where goals are published")
    nav2_action: str = declare(str, "navigate_to_pose", "`nav2`: name of the action")
    mavros_namespace: str = declare(str, "mavros", "`mavros`: prefix of its topics")
    position_topic: str | None = declare(
        str, None, "`NavSatFix` or `Odometry`. Unset: the link's own position, or else `odom`"
    )
    position_timeout: float = declare(
        float, 5.0, "The boat holds after this long without a position", "s", low=0, strict=True
    )
    battery_topic: str | None = declare(str, None, "`BatteryState`")
    low_battery: float = declare(float, 0.25, "The boat goes home at this charge, or sooner from afar", low=0, high=1)
    immersion_topic: str | None = declare(str, None, "Depth, conductivity or a wet switch at the sonde")
    immersion_field: str = declare(str, "data", "Path of that number in the message")
    immersion_code: int | None = declare(int, None, "Its code, where it is an entry of an array")
    immersion_above: float = declare(float, 0.05, "The sonde is in water while that number is above this")
    depth_topic: str | None = declare(str, None, "Depth of water under the boat, from a sounder")
    depth_field: str | None = declare(
        str, None, "Path of that number in the message. Unset: `range` in a `Range`, else `data`"
    )
    min_depth: float = declare(float, 0.5, "The boat backs out of shallower water, and marks it", "m", low=0)
    speed: float = declare(float, 1.0, "Cruising speed, as set in the navigator", "m/s", low=0.05, high=20)
    endurance_minutes: float = declare(float, 120.0, "Budget in time, per trip", "min", low=0.1, high=10080)
    endurance_metres: float | None = declare(float, None, "Budget in distance, per trip", "m", low=1)
    reserve: float = declare(float, 0.1, "Share of the budget and the battery left on arriving home", low=0, high=0.9)
    max_leg: float | None = declare(
        float, None, "Longest leg sent at once. Unset: 18 for `nav2`, else 100", "m", low=10
    )
    arrival_radius: float = declare(float, 4.0, "The next goal is handed over this close to the last", "m", low=0.1)
    corner_allowance: float | None = declare(
        float, None, "Added to the shore margin for cut corners. Unset: from `arrival_radius` and `speed`", "m", low=0
    )
    stall_seconds: float = declare(float, 30.0, "The way is blocked after this long no nearer", "s", low=1)

    def topic(self, name: str) -> str:
        """A topic or action name in this boat's namespace."""
        return name if name.startswith("/") or not self.namespace else f"{self.namespace.rstrip('/')}/{name}"

    @property
    def leg(self) -> float:
        """The longest leg in metres. Nav2's usual rolling costmap holds no goal that is over 25 m away."""
        return self.max_leg or (18.0 if self.link == "nav2" else 100.0)

    @property
    def allowance(self) -> float:
        """The default covers the U-turn of ArduPilot's simulated motorboat: 5.0 m at 1 m/s, 6.7 m at 2 m/s."""
        usual = max(self.arrival_radius + 1.5 * self.speed, 3.5 * self.speed)
        return usual if self.corner_allowance is None else self.corner_allowance
