"""From observations to each region's posterior and verdict."""
