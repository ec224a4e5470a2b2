# A place that routes go round, in metres east and north of the datum.

string OBSTACLE=obstacle
string SHALLOWS=shallows
string kind

geometry_msgs/Point centre
float64 radius
