import re
import subprocess
import sys
from dataclasses import replace

import pytest
from test_bags import recorded, write_ros1

from substation_perception.evaluation.runner import Job, evaluate
from substation_perception.io import fields
from substation_perception.io.bags.names import IMAGE
from substation_perception.io.messages import decode_color, stamp_ns
from substation_perception.io.profiles import Profile, Topics
from substation_perception.io.views import ALARMS_TOPIC
from substation_perception.ros.messages import build
from substation_perception.ros.player import CLOCK, Player
from substation_perception.ros.processes import Listener, isolate, wait_until
from substation_perception.ros.replay import TYPES
from substation_perception.ros.session import ros_session


def test_the_demo_prints_a_true_pose_and_writes_an_overlay(tmp_path):
    printed = subprocess.check_output([sys.executable, "-m", "substation_perception.ros.demo"], cwd=tmp_path, text=True)
    millimetres, degrees = map(float, re.search(r"error +([\d.]+) mm and ([\d.]+) degrees", printed).groups())
    assert (millimetres < 10, degrees < 5) == (True, True)
    assert (tmp_path / "runs" / "demo.png").stat().st_size > 10_000


@pytest.fixture
def job(bag):
    options = {"threads": 1, "device": "cpu", "lux_calibration": None}
    return Job(bag, ("wires", "hazards"), Profile.parse({"stream": {"fixed_frame": "map"}}), Topics(), options)


def test_direct_and_live_evaluation_agree_on_the_frames_that_both_processed(job):
    pairs = list(zip(evaluate(job).frames, evaluate(replace(job, live=True)).frames, strict=True))
    for task, kind in (("wires", "damage"), ("hazards", "hazards")):
        shared = [(direct, live) for direct, live in pairs if task in live.seconds]
        assert shared
        for direct, live in shared:
            # A node starts on the graph for any size, which now and then rounds an INT8 value the other way.
            first, second = (each.pairings[kind].found[:1] for each in (direct, live))
            assert [hit.score for hit in first] == pytest.approx([hit.score for hit in second], abs=0.02)
            if first and first[0].score > 0.25:
                assert (first[0].label, first[0].box) == (second[0].label, pytest.approx(second[0].box, abs=2))
            if task == "wires":
                assert live.wire_iou == pytest.approx(direct.wire_iou, abs=0.005)
                assert live.error.distance == pytest.approx(direct.error.distance, abs=0.002)


def test_a_notice_of_silence_with_a_frames_stamp_is_not_its_answer(job, monkeypatch):
    publish = Player._publish

    def first_image_alone_and_late(player, record):
        if record.channel.topic == "/color/image":
            if notices:
                return
            # The bag's clock stands at the image's stamp until both nodes have given notice with it.
            with Listener(player.get_namespace()) as listener:
                for topic in ("grounding/target", ALARMS_TOPIC):
                    listener.listen(topic, TYPES[topic], lambda m, topic=topic: notices.add((topic, stamp_ns(m))))

                def both_gave_notice():
                    player._clock_publisher.publish(build(CLOCK, {"clock": fields.time(record.time)}))
                    return sum(stamp == record.time for _, stamp in notices) == 2

                wait_until(both_gave_notice, "the notices", 60)
        publish(player, record)

    notices = set()
    monkeypatch.setattr(Player, "_publish", first_image_alone_and_late)
    first = evaluate(replace(job, live=True)).frames[0]
    assert (first.refusal, set(first.seconds)) == (None, {"wires", "hazards"})


def test_play_publishes_a_ros_1_bag_under_its_own_names(tmp_path):
    isolate()
    images, path = [], write_ros1(tmp_path / "old", recorded())
    with ros_session([]), Listener("/") as listener:
        listener.listen("/cam/color/image_raw", IMAGE, images.append)
        subprocess.run([sys.executable, "-m", "substation_perception", "play", path, "--subscribers", "1"], check=True)
        wait_until(lambda: len(images) == 8, "the images", 30)
    assert decode_color(images[-1]).shape == (48, 64, 3)
