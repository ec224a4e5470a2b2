# Every region, once for each target.

std_msgs/Header header
Region[] regions
