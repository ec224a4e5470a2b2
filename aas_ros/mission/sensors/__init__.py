"""Positions and raw readings: where each was taken, and which to believe."""
