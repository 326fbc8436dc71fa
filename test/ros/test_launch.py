"""The launch files, run from the colcon workspace by play_launch."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import psutil
import pytest
from scenes import ROOT

from substation_perception.io.views import ALARMS_TOPIC
from substation_perception.simulation.dataset import write_dataset
from substation_perception.simulation.world import default_camera

LAUNCHER = ROOT / ".venv" / "launcher"
pytestmark = pytest.mark.skipif(
    not (LAUNCHER / "ready").exists() and not os.environ.get("CI"), reason="needs scripts/setup-launcher and libz3"
)
SCRIPT = f"""
. "{ROOT}/.venv/bin/activate" && . "{ROOT}/install/setup.bash"
export AMENT_PREFIX_PATH=$AMENT_PREFIX_PATH:{LAUNCHER}/play_launch
export LD_LIBRARY_PATH={LAUNCHER}/play_launch/lib:$LD_LIBRARY_PATH:{LAUNCHER}/python/lib
exec "{LAUNCHER}/play_launch/bin/play_launch" launch --disable-all substation_perception "$@"
"""
# As root it would write to the machine's control groups.
SANDBOX = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o ro none /sys/fs/cgroup && exec "$@"', "-"]


@contextmanager
def launched(folder, *arguments):
    command = [*SANDBOX * (os.geteuid() == 0), "bash", "-c", SCRIPT, "-", *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, start_new_session=True) as launcher:
        try:
            yield launcher
        finally:
            children = psutil.Process(launcher.pid).children(recursive=True) if launcher.poll() is None else []
            launcher.send_signal(signal.SIGINT)
            for child in psutil.wait_procs(children, 15)[1]:
                child.kill()
            launcher.kill()


def test_inspect_replays_a_bag_through_both_nodes(rig, bag, tmp_path):
    rig.hear("grounding/pose", ALARMS_TOPIC)
    arguments = (
        f"bag:={bag}",
        "loop:=true",
        "fixed_frame:=map",
        f"namespace:={rig.space[1:]}",
        f"params_file:={ROOT}/config/inspect.yaml",
    )
    with launched(tmp_path, "inspect.launch.py", *arguments) as launcher:
        rig.nodes.append(launcher)
        assert rig.next("grounding/pose").header.frame_id == "map"
        rig.next(ALARMS_TOPIC, lambda message: message.camera_state == "SEEING")


def test_evaluate_writes_its_report(ros, bag, tmp_path):
    with launched(tmp_path, "evaluate.launch.py", f"bag:={bag}", f"out:={tmp_path}/out", "tasks:=hazards") as launcher:
        launcher.wait(120)
    assert json.loads((tmp_path / "out" / "metrics.json").read_text())["frames"] == 8


def test_train_leaves_a_model(ros, tmp_path):
    write_dataset(tmp_path / "data", (2, 1, 0), default_camera(96, 96), 0, sensor=None)
    arguments = (
        "recipe:=finetune_wires",
        f"data:={tmp_path}/data",
        f"out:={tmp_path}/run",
        "set:=steps=1 crop=96 batch=2",
    )
    with launched(tmp_path, "train.launch.py", *arguments) as launcher:
        launcher.wait(120)
    assert (tmp_path / "run" / "model" / "graph.onnx").is_file()
