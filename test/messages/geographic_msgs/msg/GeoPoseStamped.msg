std_msgs/Header header
GeoPose pose
