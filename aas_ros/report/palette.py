"""The colours of every picture: the report, KML and RViz.

They follow Okabe and Ito's palette for colour-blind readers, and differ in lightness too, for printing in grey.
"""

FLAGGED = "#d55e00"  # vermilion
CLEAR = "#8fcdf2"  # a tint of sky blue
UNDECIDED = "#f3efe2"
UNREACHABLE = "#9aa0a6"
VERDICTS = {"flagged": FLAGGED, "undecided": UNDECIDED, "clear": CLEAR}

# From ColorBrewer's brown to blue-green scale, so that a change is not taken for a verdict.
TRENDS = {
    "worse": "#8c510a",
    "better": "#35978f",
    "changed": "#cc79a7",
    "no clear change": UNDECIDED,
    "unknown": "#ffffff",
}
REGIONS = {**VERDICTS, "out of reach": UNREACHABLE, **TRENDS}  # all that a region can be shown as
REJECTIONS = ("#cc79a7", "#009e73", "#56b4e9", "#e69f00", "#7d6bb0", "#8a949b")  # by reason, the commonest first

TRACK = "#1d2b36"
SHORE = "#44525c"
GOAL = "#cc79a7"  # reddish purple
BOAT = "#f0e442"  # yellow
HOME = "#009e73"  # bluish green
TRUTH = "#000000"

# Values from low to high: nine steps of viridis (CC0), whose lightness rises evenly.
RAMP = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")


def style_name(kind: str) -> str:
    """A key of REGIONS as the name of a style, in CSS or KML."""
    return kind.replace(" ", "-")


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
