import json
import shutil

import numpy as np
from rig import LATCHED, Rig
from scenes import scene, span

from substation_perception.core.resources import shipped_model
from substation_perception.io.views import ALARMS_TOPIC, ALARMS_TYPE

SEEN = scene(span())


def state(name):
    return lambda message: message.camera_state == name


def test_alarms_are_latched_and_outlast_a_camera_that_cannot_see(rig, tmp_path):
    # With thresholds of zero any picture holds hazards, so the test needs no photograph of one.
    model = shutil.copytree(shipped_model("hazards"), tmp_path / "model")
    manifest = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(manifest | {"thresholds": dict.fromkeys(manifest["classes"], 0)}))
    rig.start("hazards", model=str(model))
    rig.hear(ALARMS_TOPIC, "hazards", "hazards/overlay")
    rig.next(ALARMS_TOPIC, state("SILENT"), since=0)
    rig.camera(SEEN)
    first = rig.next(ALARMS_TOPIC, lambda message: any(alarm.has_position for alarm in message.alarms)).alarms[0]
    assert rig.next("hazards").detections[0].results[0].hypothesis.class_id in manifest["classes"]
    assert rig.next("hazards/overlay").encoding == "rgb8"

    rig.camera(SEEN, frozen=True)
    rig.next(ALARMS_TOPIC, state("FROZEN"))
    rig.camera(SEEN, np.zeros_like(SEEN.rgb))
    blind = rig.next(ALARMS_TOPIC, state("BLIND"))
    rig.stop_camera()
    rig.next(ALARMS_TOPIC, state("SILENT"))
    assert blind.header.stamp not in [message.header.stamp for message in rig.heard["hazards"]]

    late = []
    rig.listen(ALARMS_TOPIC, ALARMS_TYPE, late.append, LATCHED)
    rig.until(lambda: late)
    assert (late[0].alarms[0].id, late[0].alarms[0].active) == (first.id, True)


def test_two_cameras_in_two_namespaces_do_not_interfere(rig):
    with Rig() as other:
        for each in (rig, other):
            each.start("hazards")
            each.hear(ALARMS_TOPIC)
        rig.camera(SEEN)
        other.camera(SEEN, np.zeros_like(SEEN.rgb))
        assert not rig.next(ALARMS_TOPIC, state("SEEING")).alarms
        other.next(ALARMS_TOPIC, state("BLIND"))
        assert not any(map(state("BLIND"), rig.heard[ALARMS_TOPIC]))
        assert not any(map(state("SEEING"), other.heard[ALARMS_TOPIC]))
