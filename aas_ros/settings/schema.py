"""The parameters of a mission. `None` means unset. Build them with `parse`, which validates."""

# ruff: noqa: RUF009  (every default is immutable)

from dataclasses import dataclass
from pathlib import Path

from aas_ros.settings.parameter import declare

LINKS = ("goal_pose", "nav2", "mavros", "mavlink")
FIELD_KINDS = ("smooth", "rough", "skewed", "drifting")
MAX_BOATS = 16


@dataclass(frozen=True)
class AreaSettings:
    file: Path | None = declare(Path, None, "Outline of the water. Only a simulation can do without", wiring=True)
    name: str | None = declare(str, None, "Which polygon is the water, where the file has several", wiring=True)
    cell: float | None = declare(float, None, "Side of a grid region. Unset: about 100 regions", "m", low=0.1)
    regions: Path | None = declare(Path, None, "Named polygons to judge in place of the grid", wiring=True)
    keep_out: Path | None = declare(Path, None, "Polygons that no boat may enter", wiring=True)
    shore_margin: float = declare(float, 5.0, "Distance kept from land, islands and keep-out zones", "m", low=0)
    approach: float = declare(
        float, 200.0, "A boat at most this far outside the outline is led straight in; further out it holds", "m", low=0
    )
    datum: tuple[float, float] | None = declare(
        tuple, None, "`[latitude, longitude]` of the origin of `map`. Unset: the middle of the area", "degrees"
    )


@dataclass(frozen=True)
class ModelSettings:
    """The arguments of `aas_ros.Model`."""

    kernel: str | None = declare(
        str, None, "Unset: learned", choices=("matern12", "matern32", "matern52", "se", "cauchy")
    )
    length_scale: float | None = declare(float, None, "Unset: learned", "m", low=0, strict=True)
    std: float | None = declare(float, None, "Spread of the field. Unset: learned", low=0, strict=True)
    noise_std: float | None = declare(float, None, "Noise of one stop or track segment. Unset: learned", low=0)
    mean: float | None = declare(float, None, "Level of the field. Unset: learned")
    aspect: float | None = declare(float, None, "Length scale along over across. Unset: learned", low=0, strict=True)
    angle: float | None = declare(float, None, "Long axis, anticlockwise from east. Unset: learned", "degrees")


@dataclass(frozen=True)
class Target:
    """One measured quantity and its limit."""

    name: str
    above: float | None = declare(float, None, "Flag regions whose mean is above this. Give this or `below`")
    below: float | None = declare(float, None, "Flag regions whose mean is below this")
    unit: str = declare(str, "", "Unit of the readings and of the limit")
    topic: str = declare(str, "", "Sensor topic, of any message type. Unset: `sensors/<target>`", wiring=True)
    field: str = declare(str, "data", "Path of the number in the message, such as `data` or `values[2]`", wiring=True)
    code: int | None = declare(int, None, "Where `field` is an array: the code of the wanted entry", wiring=True)
    code_field: str = declare(str, "parameters", "Path of the array of codes", wiring=True)
    timeout: float = declare(
        float, 10.0, "The boat holds after this long without a usable reading", "s", low=0, strict=True, wiring=True
    )
    response_time: float = declare(float, 0.0, "Time constant of the probe (T63; T90 / 2.3)", "s", low=0, high=600)
    accuracy: float = declare(float, 0.0, "Standard deviation of an offset shared by all readings", low=0)
    drift: float = declare(float, 0.0, "Standard deviation of the probe's drift in an hour", low=0)
    valid_range: tuple[float, float] | None = declare(tuple, None, "`[lowest, highest]` believable reading")
    saturation: float | None = declare(float, None, 'Top of the sensor\'s range. Readings there count as "at least"')
    spike_steps: float = declare(
        float, 8.0, "A lone reading this many usual steps from both neighbours is a spike. 0: no test", low=0
    )
    stuck_seconds: float = declare(float, 120.0, "A value unchanged this long is stuck. 0: no test", "s", low=0)
    zero_is_offline: bool = declare(bool, True, "Reject exactly 0.0 unless the readings faded to it")
    earlier_file: Path | None = declare(Path, None, "An earlier survey or mission log to start from", wiring=True)
    earlier_column: str | None = declare(str, None, "Its column of readings. Unset: the target's name", wiring=True)
    model: ModelSettings = ModelSettings()

    @property
    def limit(self) -> float:
        limit = self.below if self.above is None else self.above
        assert limit is not None
        return limit


@dataclass(frozen=True)
class BoatSettings:
    name: str = "boat"
    link: str = declare(str, "goal_pose", "How goals reach the navigator", choices=LINKS, wiring=True)
    connection: str | None = declare(
        str, None, "`mavlink`: pymavlink address, such as `udpin:127.0.0.1:14551` or `/dev/ttyACM0`", wiring=True
    )
    baud: int = declare(int, 115200, "`mavlink`: speed of a serial connection", low=1200, wiring=True)
    system_id: int | None = declare(
        int, None, "`mavlink`: the vehicle, where several share a connection", low=1, high=254, wiring=True
    )
    namespace: str = declare(str, "", "Prefix of the boat's relative topics. In a fleet: its name", wiring=True)
    goal_topic: str = declare(str, "goal_pose", "`goal_pose`: where goals are published", wiring=True)
    nav2_action: str = declare(str, "navigate_to_pose", "`nav2`: name of the action", wiring=True)
    mavros_namespace: str = declare(str, "mavros", "`mavros`: prefix of its topics", wiring=True)
    position_topic: str | None = declare(
        str, None, "`NavSatFix` or `Odometry`. Unset: the link's own position, or else `odom`", wiring=True
    )
    position_timeout: float = declare(
        float, 5.0, "The boat holds after this long without a position", "s", low=0, strict=True, wiring=True
    )
    battery_topic: str | None = declare(str, None, "`BatteryState`", wiring=True)
    low_battery: float = declare(float, 0.25, "Share of charge at which the boat goes home", low=0, high=1, wiring=True)
    immersion_topic: str | None = declare(str, None, "Depth, conductivity or a wet switch at the sonde", wiring=True)
    immersion_field: str = declare(str, "data", "Path of that number in the message", wiring=True)
    immersion_code: int | None = declare(int, None, "Its code, where it is an entry of an array", wiring=True)
    immersion_above: float = declare(float, 0.05, "The sonde is in water while that number is above this", wiring=True)
    speed: float = declare(float, 1.0, "Cruising speed, as set in the navigator", "m/s", low=0.05, high=20)
    endurance_minutes: float = declare(float, 120.0, "Budget in time", "min", low=0.1, high=10080)
    endurance_metres: float | None = declare(float, None, "Budget in distance", "m", low=1)
    reserve: float = declare(float, 0.1, "Share of the budget still left on arriving home", low=0, high=0.9)
    max_leg: float = declare(float, 100.0, "Longest leg sent at once", "m", low=10, wiring=True)
    arrival_radius: float = declare(float, 4.0, "The next goal is handed over this close to the last", "m", low=0.1)
    corner_allowance: float | None = declare(
        float, None, "Added to the shore margin for cut corners. Unset: from `arrival_radius` and `speed`", "m", low=0
    )
    stall_seconds: float = declare(float, 30.0, "A goal is blocked after this long no nearer", "s", low=1, wiring=True)

    def topic(self, name: str) -> str:
        """A topic or action name in this boat's namespace."""
        return name if name.startswith("/") or not self.namespace else f"{self.namespace.rstrip('/')}/{name}"

    @property
    def allowance(self) -> float:
        """The default covers the U-turn of ArduPilot's simulated motorboat: 5.0 m at 1 m/s, 6.7 m at 2 m/s."""
        usual = max(self.arrival_radius + 1.5 * self.speed, 3.5 * self.speed)
        return usual if self.corner_allowance is None else self.corner_allowance


@dataclass(frozen=True)
class SimSettings:
    seed: int = declare(int, 0, "Seed of the field and the noise", low=0)
    field_file: Path | None = declare(Path, None, "Measured field (`x,y,value` on a grid) for the first target")
    field_kind: str = declare(str, "smooth", "Kind of random field", choices=FIELD_KINDS)
    length_scale: float | None = declare(float, None, "Of the random field. Unset: √(lake area) / 6", "m", low=1)
    std: float | None = declare(float, None, "Of the random field. Unset: a fifth of the limit", low=0, strict=True)
    positive_share: float = declare(float, 0.2, "Share of the random field past the limit", low=0, high=1, strict=True)
    noise: float = declare(float, 0.1, "Noise of one reading, as a share of the field's spread", low=0)
    rate: float = declare(float, 1.0, "Readings a second", "Hz", low=0.2, high=1000)
    turn_rate: float = declare(float, 30.0, "Fastest turn of the boat", "degrees/s", low=10, high=360)
    speed_up: float = declare(float, 50.0, "Simulated seconds a real second, for the nodes", low=0.01, high=1000)


@dataclass(frozen=True)
class Settings:
    confidence: float = declare(float, 0.9, "Probability needed for a verdict", low=0.5, high=1, strict=True)
    policy: str = declare(str, "auto", "Rule that picks goals, such as `auto`, `aas`, `lse` or `lawnmower`")
    seed: int = declare(int, 0, "Seed of the policy", low=0)
    sampling: str = declare(str, "under_way", "Read all the time, or only at stops", choices=("under_way", "stop"))
    settle_seconds: float | None = declare(
        float, None, "`stop`: wait before reading. Unset: three response times", "s", low=0
    )
    sample_seconds: float = declare(float, 10.0, "`stop`: time spent reading", "s", low=0, strict=True)
    max_samples: int | None = declare(int, None, "Budget in stops, or in track segments under way", low=1)
    end_when_unflagged: float = declare(
        float, 0.5, "Go home once fewer positive regions than this are expected to be unflagged. 0: never", low=0
    )
    bar_seconds: float = declare(float, 300.0, "How long a blocked goal stays barred", "s", low=0, wiring=True)
    separation: float = declare(float, 20.0, "Distance between the goals of two boats", "m", low=0, wiring=True)
    map_frame: str = declare(str, "map", "Frame of goals, grids and markers", wiring=True)
    log_dir: Path | None = declare(Path, None, "Folder of the mission logs. A real mission needs one", wiring=True)
    area: AreaSettings = AreaSettings()
    targets: tuple[Target, ...] = ()
    boats: tuple[BoatSettings, ...] = (BoatSettings(),)
    sim: SimSettings = SimSettings()

    @property
    def under_way(self) -> bool:
        return self.sampling == "under_way"

    @property
    def settling(self) -> float:
        """Seconds from arriving at a stop to its first reading."""
        slowest = max((target.response_time for target in self.targets), default=0.0)
        return 3 * slowest if self.settle_seconds is None else self.settle_seconds
