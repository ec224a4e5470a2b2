"""The mathematics, in local metres: no files, no clock, no ROS."""
