"""The estimated field as a raster for a GIS."""

from collections.abc import Sequence

import numpy as np
import shapely

from aas_ros.mission.outcome import Surface
from aas_ros.report.findings import Findings


def estimate_geotiff(surveys: Sequence[Findings]) -> bytes:
    """Two bands for each of `surveys`: the estimate and its standard deviation. Land and unknown water are NaN."""
    from rasterio.io import MemoryFile
    from rasterio.transform import Affine

    frame, lake = surveys[0].outcome.frame, surveys[0].outcome.water
    grid = Surface.blank(lake)
    half, (height, width) = grid.step / 2, grid.x.shape
    shapely.prepare(lake)
    wet = shapely.contains_xy(lake, grid.x, grid.y)
    layout = {
        "width": width,
        "height": height,
        "count": 2 * len(surveys),
        "crs": f"+proj=aeqd +lat_0={frame.latitude} +lon_0={frame.longitude} +datum=WGS84 +units=m",
        "transform": Affine(grid.step, 0, grid.x.min() - half, 0, -grid.step, grid.y.max() + half),
    }
    with MemoryFile() as file:
        with file.open(driver="GTiff", dtype="float32", nodata=np.nan, compress="deflate", **layout) as raster:
            for number, survey in enumerate(surveys):
                surface, name = survey.target.estimate.surface or grid, f"{survey.target.name} {survey.label}".strip()
                bands = {name: surface.mean, f"{name}, standard deviation": surface.std}
                for band, (description, values) in enumerate(bands.items(), 2 * number + 1):
                    known = wet & np.isfinite(surface.mean)
                    raster.write(np.where(known, values, np.nan)[::-1].astype(np.float32), band)
                    raster.set_band_description(band, description)
                    raster.set_band_unit(band, survey.target.unit)
        return bytes(file.read())
