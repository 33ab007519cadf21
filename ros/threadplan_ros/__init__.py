"""The ROS 2 node, and what it shares with the reader of bags, which needs no ROS."""
