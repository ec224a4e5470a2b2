# Where the search takes place, and what it looks for.

std_msgs/Header header

# The datum: the origin of the frame, in WGS 84 degrees.
float64 latitude
float64 longitude

# Rings, as in Region.outline.
geometry_msgs/Polygon[] lake

Zone[] keep_out
Mark[] marks
Target[] targets

# The probability needed for a verdict.
float64 confidence
