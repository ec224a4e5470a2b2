"""Links to a boat's navigator that need no ROS."""
