"""From topics to the mission's events."""
