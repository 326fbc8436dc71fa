"""Recordings in every container that ROS 1 and ROS 2 write, whole or cut short."""
