"""The mission state machine: events in, commands out; no clock, no I/O, no ROS."""
