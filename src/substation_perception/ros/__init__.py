"""The nodes and the bag player. The only folder that imports rclpy."""
