"""ROS 2 nodes, message conversion and bridges to drivers."""
