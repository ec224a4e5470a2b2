"""The live page for the shore: the picture as plain data, and its server. Imports no ROS."""
