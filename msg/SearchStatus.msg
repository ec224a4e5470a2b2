# What the search is doing, and why.

std_msgs/Header header

string state
string reason

# Raw readings. An accepted reading is in the log before it is counted here.
uint64 readings
uint64 rejected

# Regions, summed over the targets.
uint32 flagged
uint32 clear
uint32 undecided

# The budget of this trip: used, and left. What has no limit is infinite.
float64 minutes
float64 metres
float64 minutes_left
float64 metres_left
float64 samples_left

# The mission log, for `aas report`.
string log_file

# What ~/start will do.
string NEW_SURVEY="begin a new survey"
string NEW_TRIP="go on with this survey, on a new trip"
string RESUME="go on with this trip"
string next_start

# The trip, counted from 1 within the survey. 0 before the first.
uint32 trip

# Each boat, with its battery, latest readings and distance home.
BoatStatus[] boats
