#!/usr/bin/env python3
"""Asks for a settled grounding target, and prints it: find_target.py [WIRE_ID] [--ros-args -r __ns:=/other]."""

import sys

import rclpy
from rclpy.action import ActionClient
from rclpy.utilities import remove_ros_args

from substation_msgs.action import FindGroundingTarget


def main() -> int:
    rclpy.init()
    node = rclpy.create_node("find_target", namespace="substation")
    wire_id = int(next(iter(remove_ros_args()[1:]), 0))
    client = ActionClient(node, FindGroundingTarget, "grounding/find")
    if not client.wait_for_server(timeout_sec=20):
        sys.exit("wire_inspector is not running")

    sent = client.send_goal_async(FindGroundingTarget.Goal(wire_id=wire_id, max_sigma=0.02, timeout=10.0))
    rclpy.spin_until_future_complete(node, sent, timeout_sec=10)
    if not (sent.done() and sent.result().accepted):
        sys.exit("the goal was not accepted")
    finished = sent.result().get_result_async()
    rclpy.spin_until_future_complete(node, finished, timeout_sec=20)
    if not finished.done():
        sys.exit("wire_inspector did not answer")

    result = finished.result().result
    if not result.target.valid:
        sys.exit(f"{result.target.refusal_code}: {result.target.refusal_message}")
    for name, stamped in (("start at", result.pre_approach), ("hook at", result.pose)):
        place = stamped.pose.position
        print(f"{name} ({place.x:.3f}, {place.y:.3f}, {place.z:.3f}) m in {stamped.header.frame_id}")
    print(f"wire {result.target.wire_id}, sigma {result.target.sigma * 1000:.1f} mm")
    return 0


if __name__ == "__main__":
    sys.exit(main())
