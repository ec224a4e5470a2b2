# The newest raw reading of one target on one boat, whether or not it counts.

string target
float64 value

# Seconds since it was taken.
float64 age
