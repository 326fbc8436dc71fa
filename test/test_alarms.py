import numpy as np
import pytest
from scenes import CAMERA

from substation_perception import Frame
from substation_perception.core.geometry import rigid
from substation_perception.core.result import Detection
from substation_perception.hazards.alarms import Alarms, AlarmSettings

RGB = np.zeros((480, 640, 3), np.uint8)
FIRE, FAR_FIRE = Detection("fire", 0.9, (290, 210, 351, 271)), Detection("fire", 0.8, (10, 10, 50, 50))


def run(sightings, **frame):
    """At the node's five frames a second."""
    alarms = Alarms(AlarmSettings())
    return [
        alarms.update(hits, Frame(RGB, stamp_ns=step * 200_000_000, **frame)) for step, hits in enumerate(sightings)
    ]


def test_flickers_raise_nothing():
    assert not any(run([[FIRE], []] * 10))


def test_a_steady_fire_raises_one_alarm_within_a_second_and_keeps_its_id():
    drifting = [[Detection("fire", 0.9, tuple(np.add(FIRE.box, 8 * step)))] * (step != 6) for step in range(12)]
    history = run(drifting)
    assert [[alarm.id for alarm in alarms] for alarms in history] == [[]] * 2 + [[1]] * 10
    assert history[-1][0].position is None


def test_separate_hazards_get_separate_ids():
    alarms = run([[FIRE, FAR_FIRE, Detection("smoke", 0.5, FIRE.box)]] * 3)[-1]
    assert [(alarm.id, alarm.label) for alarm in alarms] == [(1, "fire"), (2, "fire"), (3, "smoke")]


def test_an_alarm_is_cleared_explicitly():
    states = [[alarm.active for alarm in alarms] for alarms in run([[FIRE]] * 3 + [[]] * 45)]
    assert (states[16], states[19], states[-1]) == ([True], [False], [])


def test_time_without_frames_clears_nothing():
    alarms = Alarms(AlarmSettings(confirm_frames=1))
    alarms.update([FIRE], Frame(RGB, stamp_ns=0))
    assert alarms.update([], Frame(RGB, stamp_ns=600 * 10**9))[0].active


def test_depth_gives_a_position_in_the_fixed_frame():
    place = {"depth": np.full((480, 640), 4, np.float32), "camera": CAMERA, "fixed_frame": "map"}
    (alarm,) = run([[FIRE]] * 3, camera_to_fixed=rigid(np.eye(3), (10, 0, 0)), **place)[-1]
    assert alarm.position == pytest.approx((10, 0, 4))
    assert run([[FIRE]] * 3, **place)[-1][0].position is None
