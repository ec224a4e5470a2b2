"""What was learned of the pattern in the water, for a reader who does not know kernels."""

import numpy as np
import shapely

from aas_ros.report.findings import Findings
from aas_ros.report.words import many, rounded

_TEXTURES = {
    "matern12": "rough",
    "matern32": "fairly smooth",
    "matern52": "smooth",
    "se": "very smooth",
    "cauchy": "smooth, with patches of many sizes",
}
_AXES = ("east–west", "north-east to south-west", "north–south", "north-west to south-east")


def describe_model(survey: Findings) -> list[str]:
    """The most probable model, in plain words."""
    estimate, unit = survey.target.estimate, f" {survey.target.unit}".rstrip()
    model, known = estimate.fitted, np.isfinite(estimate.mean)
    if model is None or not known.any():
        return ["There are too few readings to learn how the water varies."]
    length, aspect = float(np.max(model.length_scale or 0)), model.aspect or 1
    overall = np.average(estimate.mean[known], weights=shapely.area(survey.outcome.regions.shapes)[known])
    reach = f"about {rounded(length)} m"
    if not 0.8 < aspect < 1.25:
        axis = _AXES[round(((model.angle or 0) + 90 * (aspect < 1)) / 45) % 4]
        along, across = sorted([length, length / aspect], reverse=True)
        reach = f"about {rounded(along)} m {axis} and {rounded(across)} m across that"
    return [
        f"Over {'all regions' if known.all() else 'the regions with an estimate'} the mean is "
        f"{survey.figure(overall)}{unit}. From place to place it varies by about {rounded(model.std or 0)}{unit}.",
        f"The pattern is {_TEXTURES[model.kernel or 'se']}: one place tells something about others within {reach}.",
        f"Readings taken close together were merged, leaving {many(estimate.count, 'value')}, "
        f"each with a noise of about {rounded(model.noise_std or 0)}{unit}.",
    ]
