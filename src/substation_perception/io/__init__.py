"""Messages, bags and files, in and out. Nothing here imports ROS."""
