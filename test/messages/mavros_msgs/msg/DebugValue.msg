uint8 TYPE_NAMED_VALUE_FLOAT = 3
std_msgs/Header header
uint8 type
string name
float32 value_float
