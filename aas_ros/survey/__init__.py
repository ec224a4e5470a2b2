"""A recorded survey, turned into the mission's records."""
