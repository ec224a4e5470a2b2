# What the search believes about one region, for one target.

string FLAGGED=flagged
string CLEAR=clear
string UNDECIDED=undecided

string target
string name

# The region's rings, in metres east and north of the datum.
# Outer rings run anticlockwise and holes clockwise. The first point is not repeated.
geometry_msgs/Polygon[] outline

# The region's average, in the target's unit. NaN until there are enough readings to tell.
float64 mean
float64 std

# The probability that the average is past the limit.
float64 probability
string verdict
