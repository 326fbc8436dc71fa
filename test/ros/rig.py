"""A test's end of a real ROS graph: a camera that it controls, and everything that the nodes publish."""

import secrets
import threading
import time
from collections import defaultdict
from contextlib import ExitStack

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from scenes import CAMERA, depth_of, photograph

from substation_perception.io import fields
from substation_perception.io.bags.names import IMAGE, INFO
from substation_perception.io.views import ALARMS_TOPIC
from substation_perception.ros.messages import build, message_class
from substation_perception.ros.processes import Listener, node_process, wait_until
from substation_perception.ros.replay import TYPES

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
PATIENCE = 60
"""Only a failing test waits this long."""


class Rig(Listener):
    def __init__(self, namespace=None):
        self.space = namespace or f"/test_{secrets.token_hex(3)}"
        super().__init__(self.space)
        self.heard, self.nodes, self.outlets, self.stack = defaultdict(list), [], {}, ExitStack()
        self.sent, self.feeding = [], None

    def __exit__(self, *error):
        self.stop_camera()
        self.stack.close()
        super().__exit__(*error)

    def start(self, task, arguments=(), output=None, **parameters):
        self.nodes.append(self.stack.enter_context(node_process(task, self.space, parameters, arguments, output)))
        return self.nodes[-1]

    def hear(self, *topics):
        for topic in topics:
            kind = (TYPES | {"/diagnostics": "diagnostic_msgs/msg/DiagnosticArray", "/tf": "tf2_msgs/msg/TFMessage"})[
                topic
            ]
            self.listen(
                topic,
                kind,
                lambda m, topic=topic: self.heard[topic].append(m),
                LATCHED if topic == ALARMS_TOPIC else 100,
            )

    def until(self, condition, what="a condition"):
        wait_until(condition, what, PATIENCE, self.nodes)

    def next(self, topic, wanted=lambda message: True, since=None):
        """The first message from now on that is as wanted."""
        start = len(self.heard[topic]) if since is None else since
        try:
            self.until(lambda: any(map(wanted, self.heard[topic][start:])), topic)
        except Exception as error:
            raise AssertionError(f"{error}; last: {str(self.heard[topic][-1:])[:1500]}") from None
        return next(filter(wanted, self.heard[topic][start:]))

    def status(self, node, wanted):
        def mine(message):
            return message.status[0].name == f"{self.space}/{node}" and wanted(
                message.status[0], values(message.status[0])
            )

        return self.next("/diagnostics", mine).status[0]

    def send(self, topic, kind, content, quality=5):
        if topic not in self.outlets:
            self.outlets[topic] = self.create_publisher(message_class(kind), topic, quality)
        self.outlets[topic].publish(build(kind, content))

    def camera(self, seen, rgb=None, frozen=False, age=0.0, send=None):
        """Publishes the scene at 5 Hz until it is called again. `send(header, rgb, depth)` replaces the usual form."""
        self.stop_camera()
        rgb, depth, stop = photograph(seen) if rgb is None else rgb.copy(), depth_of(seen, "stereo"), threading.Event()

        def usual(header, rgb, depth):
            self.send("color/camera_info", INFO, fields.camera_info(header, CAMERA))
            self.send("depth/image", IMAGE, fields.image(header, depth, "32FC1"))
            self.send("color/image", IMAGE, fields.image(header, rgb, "rgb8"))

        def feed():
            while not stop.wait(0.2):
                rgb[0, 0] = np.random.default_rng().integers(0, 9, 3) * (not frozen)
                self.sent.append(time.time_ns() - round(age * 1e9))
                (send or usual)(fields.header(self.sent[-1], "camera"), rgb, depth)

        self.feeding = (threading.Thread(target=feed, daemon=True), stop)
        self.feeding[0].start()

    def stop_camera(self):
        if self.feeding:
            self.feeding[1].set()
            self.feeding[0].join()
        self.feeding = None

    def result_of(self, future):
        self.until(future.done, "an answer")
        return future.result()

    def call(self, kind, name, **request):
        client = self.create_client(kind, name)
        self.until(client.service_is_ready, name)
        return self.result_of(client.call_async(kind.Request(**request)))


def values(status):
    return {entry.key: entry.value for entry in status.values}
