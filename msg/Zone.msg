# Water that no boat may enter.

string name

# Whether ~/revise can remove it. The mission file's zones and an autopilot's fence stay.
bool removable

# Rings, as in Region.outline.
geometry_msgs/Polygon[] outline
