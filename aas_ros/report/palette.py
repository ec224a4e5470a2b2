"""The colours of every picture: the report, KML and RViz.

They follow Okabe and Ito's palette for colour-blind readers, and differ in lightness too, for printing in grey.
"""

FLAGGED = "#d55e00"  # vermilion
CLEAR = "#8fcdf2"  # a tint of sky blue
UNDECIDED = "#f3efe2"
UNREACHABLE = "#9aa0a6"
VERDICTS = {"flagged": FLAGGED, "undecided": UNDECIDED, "clear": CLEAR}

TRACK = "#1d2b36"
SHORE = "#44525c"
GOAL = "#cc79a7"  # reddish purple
BOAT = "#f0e442"  # yellow
HOME = "#009e73"  # bluish green
TRUTH = "#000000"

# Values from low to high: nine steps of viridis (CC0), whose lightness rises evenly.
RAMP = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")


def rgb(colour: str) -> tuple[float, float, float]:
    """Red, green and blue from 0 to 1."""
    red, green, blue = bytes.fromhex(colour[1:])
    return red / 255, green / 255, blue / 255


def ramp(share: float) -> tuple[float, float, float]:
    """The colour of a value that lies `share` of the way from the lowest to the highest."""
    place = min(max(share, 0.0), 1.0) * (len(RAMP) - 1)
    step = min(int(place), len(RAMP) - 2)
    red, green, blue = (a + (b - a) * (place - step) for a, b in zip(rgb(RAMP[step]), rgb(RAMP[step + 1]), strict=True))
    return red, green, blue
