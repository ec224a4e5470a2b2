# One reading of a simulated sensor.

std_msgs/Header header
float64 value
