import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Point
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rig import LATCHED, Rig, values
from scenes import CAMERA, ROOT, error_of, scene, span

from substation_msgs.action import FindGroundingTarget
from substation_msgs.msg import GroundingTarget
from substation_perception import RefusalCode
from substation_perception.core.geometry import rigid, rotation_from_quaternion
from substation_perception.evaluation.pose import pose_error
from substation_perception.io import fields
from substation_perception.io.bags.names import COMPRESSED, IMAGE, INFO, TRANSFORMS
from substation_perception.io.messages import decode_color, decode_points, stamp_ns
from substation_perception.io.views import WIRE_VIEWS
from substation_perception.ros.replay import read_target, values_of
from substation_perception.simulation.sensors import millimetres

ONE, TWO = scene(span()), scene(span(-0.15), span(0.2))
TARGET = "grounding/target"
SYSTEM_PYTHON = "/usr/bin/python3"


def valid(message):
    return message.valid


def refused(code, words=""):
    return lambda message: message.refusal_code == code and words in message.refusal_message


@pytest.fixture(scope="module")
def running(ros):
    """One node for the tests that leave it as they found it. A slow machine must not make its images stale."""
    with Rig() as rig:
        rig.start("wires", target_lifetime=3)
        rig.hear("/diagnostics", "/tf", *(view.topic for view in WIRE_VIEWS))
        yield rig


def test_silence_is_explained(running):
    running.send("front/color/image_raw", IMAGE, {})
    status = running.status("wire_inspector", lambda status, _: "image_raw" in status.message)
    assert f"Nothing arrives on {running.space}/color/image. Its publishers: none" in status.message
    assert status.level == status.ERROR


def test_the_pose_is_on_the_wire_and_every_output_carries_its_images_stamp(running):
    running.camera(ONE)
    stamp = stamp_ns(running.next(TARGET, lambda message: message.settled))
    assert stamp in running.sent

    def output(topic):
        return running.next(topic, lambda message: stamp_ns(message) == stamp, since=0)

    pose = output("grounding/pose").pose
    direction = rotation_from_quaternion(values_of(pose.orientation))[:, 0]
    error = pose_error(values_of(pose.position), direction, [ONE.wires[0].axis])
    assert (error.distance < 0.01, error.angle < 5) == (True, True)
    assert output("grounding/candidates").targets[0].pose == pose
    assert output("wires").wires[0].radius == pytest.approx(0.011, rel=0.15)
    assert np.median(decode_points(output("wires/points"))[:, 2]) == pytest.approx(1.19, abs=0.02)
    assert np.frombuffer(output("wires/mask").data, np.uint16).max() >= 1
    assert decode_color(output("wires/overlay")).shape == (480, 640, 3)
    assert output("damage").header.frame_id == "camera"
    assert {"wires", "approach"} <= {marker.ns for marker in running.next("markers").markers}
    assert running.next("/tf").transforms[0].child_frame_id == f"{running.space[1:]}/grounding_target"
    figures = values(running.status("wire_inspector", lambda status, _: status.level == status.OK))
    assert (figures["skew_ms"], figures["lighting_range"] != "", float(figures["color_rate_hz"]) > 0) == (
        "0.0",
        True,
        True,
    )


@pytest.mark.skipif(
    not Path("/usr/lib/python3/dist-packages/cv_bridge").exists() and not os.environ.get("CI"), reason="needs cv_bridge"
)
@pytest.mark.parametrize(("topic", "kind"), [("wires/mask", np.uint16), ("wires/overlay", np.uint8)])
def test_published_images_read_correctly_through_cv_bridge(topic, kind, running):
    running.camera(ONE)
    message = running.next(topic)
    content = {name: getattr(message, name) for name in ("height", "width", "encoding", "is_bigendian", "step")}
    program = (
        "import sys, pickle, cv_bridge, sensor_msgs.msg as m;"
        "a = cv_bridge.CvBridge().imgmsg_to_cv2(m.Image(**pickle.load(sys.stdin.buffer)));"
        "pickle.dump((a.shape[:2], a.dtype.name, a.tobytes()), sys.stdout.buffer)"
    )
    answer = subprocess.check_output(
        [SYSTEM_PYTHON, "-c", program], input=pickle.dumps(content | {"data": bytes(message.data)}), env={}
    )
    assert pickle.loads(answer) == ((480, 640), kind.__name__, bytes(message.data))


def test_the_target_expires_when_input_stops_is_late_or_freezes(running):
    running.camera(ONE)
    running.next(TARGET, valid)
    running.stop_camera()
    assert np.isnan(running.next(TARGET, refused("STALE_INPUT")).pose.position.x)
    running.camera(ONE, age=20)
    running.next(TARGET, refused("STALE_INPUT", "s old"))
    running.camera(ONE, frozen=True)
    running.next(TARGET, refused("CANNOT_SEE", "frozen"))
    running.camera(ONE)
    running.next(TARGET, valid)


def test_a_corrupt_image_is_dropped_with_a_reason(running):
    def short(header, rgb, depth):
        running.send("color/image", IMAGE, fields.image(header, rgb, "rgb8") | {"data": np.zeros(7, np.uint8)})

    running.camera(ONE, send=short)
    running.status("wire_inspector", lambda _, figures: "has 7 bytes" in figures["last_fault"])
    running.camera(ONE)
    running.next(TARGET, valid)


def test_parameters_are_described_and_validated_on_change(running):
    def change(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return running.call(SetParameters, "wire_inspector/set_parameters", parameters=parameters).results[0]

    (described,) = running.call(
        DescribeParameters, "wire_inspector/describe_parameters", names=["damage_margin"]
    ).descriptors
    assert (described.floating_point_range[0].to_value, "damage" in described.description) == (5, True)
    for name, value in (
        ("damage_margin", -1.0),
        ("min_diameter", 0.5),
        ("attach_to", "any"),
        ("model", "other"),
        ("camera", "zed"),
    ):
        assert not change(name, value).successful
    running.camera(ONE)
    assert change("max_distance", 1).successful
    running.next(TARGET, refused("OUT_OF_RANGE"))
    assert change("max_distance", 3.0).successful
    running.next(TARGET, valid)


def test_the_action(running):
    client, feedback = ActionClient(running, FindGroundingTarget, "grounding/find"), []
    running.until(client.server_is_ready)

    def goal(**request):
        return running.result_of(
            client.send_goal_async(FindGroundingTarget.Goal(**{"timeout": 50.0} | request), feedback.append)
        )

    def outcome(handle):
        answer = running.result_of(handle.get_result_async())
        return answer.status, answer.result

    running.camera(TWO)
    candidates = running.next("grounding/candidates", lambda message: len(message.targets) == 2).targets
    status, result = outcome(goal())
    assert (status, result.target.refusal_code) == (GoalStatus.STATUS_ABORTED, "AMBIGUOUS")
    assert len(feedback[-1].feedback.eligible_wires) == 2

    status, result = outcome(goal(wire_id=candidates[1].wire_id))
    assert (status, result.target.wire_id, result.target.settled) == (
        GoalStatus.STATUS_SUCCEEDED,
        candidates[1].wire_id,
        True,
    )
    assert error_of(read_target(result.target), *TWO.wires).distance < 0.01
    travel = values_of(result.pose.pose.position) - values_of(result.pre_approach.pose.position)
    assert travel == pytest.approx(0.25 * values_of(result.approach))

    below = {"region_min": Point(x=-1.0, y=0.1), "region_max": Point(x=1.0, y=1.0, z=2.0)}
    assert outcome(goal(**below))[1].pose.pose.position.y > 0.1
    assert outcome(goal(max_sigma=0.001, timeout=3.0))[1].target.refusal_code == "TOO_UNCERTAIN"
    assert not goal(timeout=-1.0).accepted
    waiting = goal(wire_id=999)
    waiting.cancel_goal_async()
    assert outcome(waiting)[0] == GoalStatus.STATUS_CANCELED

    example = [
        sys.executable,
        ROOT / "examples/find_target.py",
        str(candidates[0].wire_id),
        "--ros-args",
        "-r",
        f"__ns:={running.space}",
    ]
    assert "hook at (" in subprocess.check_output(example, text=True)
    running.stop_camera()


def test_best_effort_compressed_streams_a_profiles_topics_and_a_fixed_frame(rig, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"topics: {{color: {rig.space}/rgb/raw, depth: {rig.space}/unused}}")
    rig.start(
        "wires", ["-r", "depth/image:=range"], camera=str(tmp_path / "mine.yaml"), fixed_frame="map", target_lifetime=5
    )
    rig.hear(TARGET)
    rig.send("color/camera_info", INFO, fields.camera_info(fields.header(0, "camera"), CAMERA), LATCHED)

    def send(header, rgb, depth):
        packed = np.concatenate([np.zeros(12, np.uint8), cv2.imencode(".png", millimetres(depth))[1].ravel()])
        for topic, name, data in (
            ("range/compressedDepth", "16UC1; compressedDepth png", packed),
            ("rgb/raw/compressed", "jpeg", cv2.imencode(".jpg", rgb[..., ::-1])[1].ravel()),
        ):
            rig.send(topic, COMPRESSED, {"header": header, "format": name, "data": data}, qos_profile_sensor_data)

    rig.camera(ONE, send=send)
    rig.next(TARGET, refused("NO_TRANSFORM"))
    mount = fields.transform(fields.header(0, "map"), "camera", rigid(np.eye(3), (0, 0, 5)))
    rig.send("/tf_static", TRANSFORMS, mount, LATCHED)
    target = rig.next(TARGET, valid)
    assert (target.header.frame_id, target.pose.position.z) == ("map", pytest.approx(6.2, abs=0.02))


def test_lifecycle_transitions_repeat_and_free_what_they_took(rig):
    node = rig.start("wires", autostart=False, target_lifetime=5)
    rig.hear(TARGET)
    rig.camera(ONE)

    def transition(name):
        step = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
        assert rig.call(ChangeState, "wire_inspector/change_state", transition=step).success

    threads = []
    for _ in range(3):
        transition("CONFIGURE")
        transition("ACTIVATE")
        rig.next(TARGET, valid)
        since = len(rig.heard[TARGET])
        transition("DEACTIVATE")
        rig.next(TARGET, refused("STALE_INPUT", "not active"), since)
        transition("CLEANUP")
        rig.until(lambda: not rig.count_publishers(TARGET) and not rig.count_subscribers("color/image"))
        threads.append(len(list(Path(f"/proc/{node.pid}/task").iterdir())))
    assert threads[2] <= threads[0]
    transition("UNCONFIGURED_SHUTDOWN")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_withdraws_the_target_and_ends_the_node_quietly(number, rig, tmp_path):
    with (tmp_path / "log").open("w") as log:
        node = rig.start("wires", output=log, target_lifetime=5)
    rig.hear(TARGET)
    rig.camera(ONE)
    rig.next(TARGET, valid)
    rig.nodes.clear()
    node.send_signal(number)
    assert node.wait(30) == 0
    assert "Traceback" not in (tmp_path / "log").read_text()
    rig.next(TARGET, refused("STALE_INPUT", "not active"), since=0)


@pytest.mark.parametrize(
    ("wrong", "named"), [({"max_distanse": 2.0}, "max_distanse"), ({"model": "/no/model"}, "/no/model")]
)
def test_a_wrong_parameter_is_named(wrong, named, rig):
    node = rig.start("wires", output=subprocess.PIPE, **wrong)
    errors = node.communicate(timeout=60)[1].decode()
    assert (node.returncode, named in errors, "Traceback" in errors) == (2, True, False)


def test_the_message_names_every_refusal():
    assert [getattr(GroundingTarget, code.name) for code in RefusalCode] == [code.value for code in RefusalCode]
