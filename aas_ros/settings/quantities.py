"""What is known of the usual water-quality quantities, and how one is recognised from its name and unit."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache


@dataclass(frozen=True)
class Quantity:
    """A usual sonde's figures for one quantity, in the unit of its readings."""

    name: str = ""  # empty if it was not recognised
    accuracy: float = 0.0  # standard deviation of a calibrated sonde's offset
    relative_accuracy: float = 0.0  # the same as a share of the reading; the larger of the two applies
    response_time: float = 3.0  # seconds (T63)
    possible: tuple[float, float] = (-math.inf, math.inf)  # what water and a badly calibrated probe can read
    concentration: bool = False  # the water's own value is never negative


CONCENTRATION = Quantity("a concentration", concentration=True)
OXYGEN = Quantity("oxygen", 0.0, 0.01, 10.0, concentration=True)
OXYGEN_MG = replace(OXYGEN, name="oxygen in mg/L", accuracy=0.1, possible=(-2.0, 60.0))
OXYGEN_PERCENT = replace(OXYGEN, name="oxygen in % of saturation", accuracy=1.0, possible=(-20.0, 700.0))
PH = Quantity("pH", 0.1, 0.0, 5.0, (-1.0, 15.0))
CELSIUS = Quantity("temperature in °C", 0.1, 0.0, 2.0, (-6.0, 80.0))
FAHRENHEIT = Quantity("temperature in °F", 0.18, 0.0, 2.0, (21.0, 176.0))
TEMPERATURE = Quantity("temperature", 0.1, 0.0, 2.0, (-6.0, 355.0))  # in any of the three scales
TURBIDITY = Quantity("turbidity", 0.3, 0.02, 2.0, (-50.0, math.inf), concentration=True)
CONDUCTIVITY = Quantity("conductivity", 0.0, 0.01, 2.0, (-50.0, math.inf), concentration=True)

_SIGNED = r"mv|v|volts?|raw|change|difference|diff|delta|anomaly|deficit|flux|log\d*|ln|orp|redox"
_OXYGEN = r"oxygen|[orhl]?do(sat|pct|mgl|conc)?|d o|o2"
_MASS_PER_LITRE = r"mg ?l( ?1)?|ppm|g m3"
_CONCENTRATION_UNITS = r"[munk]?(g|mol|eq) ?(l|ml|m3|kg)|pp[mbt]|psu|rfu|qsu|cells|cfu|mpn"
_CONCENTRATION_NAMES = (
    r"chl\w*|phyco\w+|bga\w*|[fc]dom|nitr[ai]te|no3|ammoni\w+|nh4|phosph\w+|sal|salinity|tds|tss|rhodamine|co2|ch4"
)
MOST_OXYGEN_MG = 20.0  # a limit above this, with no unit, is not in mg/L


@lru_cache
def recognise(name: str, unit: str, limit: float | None) -> Quantity:
    """The quantity that a name or column heading, a unit and a limit describe."""
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)  # waterTemp, but not pH
    text = f"{name} {unit}".casefold().replace("μ", "u").replace("%", " percent ")
    words = " ".join(re.findall(r"[a-z0-9]+", text))

    def says(pattern: str) -> bool:
        return re.search(rf"\b({pattern})\b", words) is not None

    if says(_SIGNED):
        return Quantity()
    if says(r"temp\w*|wtemp"):
        return FAHRENHEIT if says("f|degf|fahrenheit") else CELSIUS if says("c|degc|celsius") else TEMPERATURE
    if says(_OXYGEN) and not says("demand"):
        if says(r"percent|pct|sat\w*|\w+(sat|pct)"):
            return OXYGEN_PERCENT
        in_mg = says(_MASS_PER_LITRE) or (not unit and limit is not None and 0 <= limit <= MOST_OXYGEN_MG)
        return OXYGEN_MG if in_mg else OXYGEN
    if says("ph"):
        return PH
    if says(r"turb|turbid\w*|ntu|fnu"):
        return TURBIDITY
    if says(r"(sp)?cond|conduct\w+|spc|ec|[um]s cm"):
        return CONDUCTIVITY
    return CONCENTRATION if says(_CONCENTRATION_UNITS) or says(_CONCENTRATION_NAMES) else Quantity()
