std_msgs/Header header
GroundingTarget[] targets  # The best target on each eligible wire, best first.
