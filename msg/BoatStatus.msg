# One boat. Places are in metres east and north of the datum. A number that is not known is NaN.

string name
string state
string reason

# Silent or unusable inputs, and a halt that is not confirmed.
string[] troubles

geometry_msgs/Point position
geometry_msgs/Point home

# Course over the ground, in radians anticlockwise from east.
float64 heading

# From the position to the end of the plan.
geometry_msgs/Point[] route

# Charge, from 0 to 1.
float64 battery

# Metres of water under the sounder.
float64 depth

# The budget of a trip, and what is left of it. What has no limit is infinite.
float64 endurance_minutes
float64 minutes_left
float64 metres_left

# The way home, by water.
float64 metres_home

LatestReading[] readings
