"""From the mission's state to topics and files."""
