Waypoint[] waypoints
