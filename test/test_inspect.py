import json
import os
import shutil
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import PIL.Image
import pytest
from mcap.reader import make_reader
from pycocotools import mask as coco
from scenes import CAMERA, code, depth_of, error_of, lines, photograph, scene, span

from substation_perception import Inspector, ModelError
from substation_perception.core.resources import shipped_model
from substation_perception.io.images import read_image, write_image
from substation_perception.simulation.light import expose
from substation_perception.simulation.world import Flaw

SEEN = scene(span())
RGB = photograph(SEEN)
COMMAND = (sys.executable, "-m", "substation_perception", "inspect")


@pytest.fixture
def picture(tmp_path):
    write_image(tmp_path / "in" / "wire.png", RGB)
    return tmp_path / "in" / "wire.png"


@pytest.mark.parametrize("exposure", [1, 0.02, 5])
def test_the_shipped_model_gives_a_true_pose_in_any_light(exposure, inspector):
    result = inspector.inspect(
        expose(SEEN.rgb, exposure, np.random.default_rng(0)), depth=depth_of(SEEN, "stereo"), camera=CAMERA
    )
    error = error_of(result.target, *SEEN.wires)
    assert (error.distance < 0.008, error.angle < 3) == (True, True)
    assert result.lighting.enhanced or exposure >= 1


def test_an_insulated_cable_is_refused(inspector):
    seen = scene(span(material="insulated", colour=(200, 40, 30)))
    result = inspector.inspect(photograph(seen), depth_of(seen), CAMERA)
    assert (code(result), result.wires[0].surface) == ("ONLY_INSULATED", "insulated")


def test_min_score_changes_what_is_reported_but_not_the_target():
    seen = scene(span(flaws=[Flaw("corrosion", 1.8, 0.08, 1)]))
    low, high = (Inspector(["wires"], min_score=s).inspect(photograph(seen), depth_of(seen), CAMERA) for s in (0.01, 1))
    assert (bool(low.damage), high.damage) == (True, ())
    assert (low.damage[0].position is None, low.damage[-1].position is None) == (False, True)
    assert np.array_equal(low.target.position, high.target.position)
    assert np.linalg.norm(seen.damage[0].section - high.target.position, axis=1).min() >= 0.15


def test_a_bag_gives_lines_overlays_clouds_and_a_recording(bag, tmp_path, substation):
    import open3d

    assert substation("inspect", bag, "--out", tmp_path, "--fixed-frame", "map", "--record") == (0, [])
    results = lines(tmp_path)
    assert len(results) == len(list((tmp_path / "overlays").iterdir())) == 8
    last = results[-1]
    assert (last["frame_id"], last["stamp"], last["refusal"], last["target"]["settled"]) == (
        "map",
        1700000000.7,
        None,
        True,
    )
    wire = next(wire for wire in last["wires"] if wire["id"] == last["target"]["wire_id"])
    assert coco.decode(wire["mask"]).shape == (480, 640)
    cloud = open3d.t.io.read_point_cloud(str(tmp_path / "clouds" / "000008_walk.ply"))
    points = cloud.point.positions.numpy()[cloud.point.wire_id.numpy()[:, 0] == wire["id"]]
    assert np.linalg.norm(points[::20, None] - wire["centerline"], axis=2).min(1).max() < 3 * wire["radius"]

    from rosbags.highlevel import AnyReader

    with AnyReader([tmp_path / "recording"]) as reader:  # Knows only the definitions in the file.
        messages = {link.topic: reader.deserialize(data, link.msgtype) for link, _, data in reader.messages()}
    assert messages["/substation/grounding/target"].pose.position.x == pytest.approx(
        last["target"]["position"][0], abs=1e-6
    )
    assert messages["/substation/hazards/alarms"].camera_state == "SEEING"
    with next((tmp_path / "recording").glob("*.mcap")).open("rb") as file:
        assert {schema.encoding for schema in make_reader(file).get_summary().schemas.values()} == {"ros2msg"}


def test_images_as_people_save_them_read_as_the_plain_one(tmp_path):
    small, grey = RGB[200:260, :80], RGB[200:260, :80, 1]
    turned, exif = PIL.Image.fromarray(np.rot90(small)), PIL.Image.Exif()
    exif[0x0112] = 6
    turned.save(tmp_path / "turned ü.JPG", exif=exif, quality=100, subsampling=0)
    PIL.Image.fromarray(small).convert("RGBA").save(tmp_path / "alpha.PNG")
    PIL.Image.fromarray(grey).save(tmp_path / "grey.png")
    write_image(tmp_path / "deep.png", small * np.uint16(257))
    for name in ("turned ü.JPG", "alpha.PNG", "deep.png"):
        assert np.abs(read_image(tmp_path / name).astype(int) - small).max() <= 4
    assert np.array_equal(read_image(tmp_path / "grey.png"), grey[..., None].repeat(3, 2))


def test_bad_inputs_get_one_line_each_and_the_rest_is_processed(picture, tmp_path):
    folder = picture.parent
    (folder / "notes.txt").write_text("stray")
    (folder / "._wire.png").write_text("stray")
    (folder / "empty.png").touch()
    (folder / "cut.jpg").write_bytes(cv2.imencode(".jpg", RGB)[1][:9000].tobytes())
    (folder / "broken.mp4").write_text("not a video")
    run = subprocess.run([*COMMAND, folder, "gone.png", "--out", tmp_path / "out"], capture_output=True, text=True)
    named = [line.split(": ")[1].split("/")[-1] for line in run.stderr.splitlines()]
    assert (run.returncode, named) == (1, ["gone.png", "broken.mp4", "cut.jpg", "empty.png"])
    (result,) = lines(tmp_path / "out")
    assert (result["source"], result["stamp"], result["refusal"]["code"]) == (str(picture), None, "NO_DEPTH")


def test_a_video_is_a_tracked_sequence(tmp_path, substation):
    video = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (640, 480))
    for shift in range(4):
        video.write(np.roll(RGB[..., ::-1], 3 * shift, 0))
    video.release()
    assert substation("inspect", tmp_path / "clip.avi", "--out", tmp_path, "--tasks", "wires")[0] == 0
    assert [(line["stamp"], line["wires"][0]["id"]) for line in lines(tmp_path)] == [
        (0, 1),
        (0.1, 1),
        (0.2, 1),
        (0.3, 1),
    ]


def test_earlier_results_are_never_overwritten_silently(picture, tmp_path, substation):
    out = picture.parent / "out"
    assert substation("inspect", "gone.png", "--out", out)[0] == 2
    assert substation("inspect", picture.parent, "--out", out)[0] == 0
    (out / "mine.txt").touch()
    status, (message,) = substation("inspect", picture, "--out", out)
    assert (status, "--overwrite" in message) == (2, True)
    assert substation("inspect", "gone.png", "--out", out, "--overwrite")[0] == 2
    assert substation("inspect", out / "overlays", "--out", out, "--overwrite")[0] == 2
    assert substation("inspect", picture.parent, "--out", out, "--overwrite")[0] == 0
    assert (len(lines(out)), (out / "mine.txt").exists()) == (1, True)


def test_a_wrong_model_is_named(picture, tmp_path, substation):
    copy = shutil.copytree(shipped_model("wires"), tmp_path / "copy")
    (copy / "graph.onnx").write_bytes(b"cut")
    for model, cause in (
        (shipped_model("hazards"), "not for wires"),
        (tmp_path, "not a model folder"),
        (copy, "damaged"),
    ):
        status, (message,) = substation("inspect", picture, "--out", tmp_path / "out", "--wire-model", model)
        assert (status, cause in message) == (2, True)
    (copy / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ModelError, match="format 99"):
        Inspector(wire_model=copy)


def test_settings_files_take_whole_numbers_and_name_wrong_keys(picture, tmp_path, substation):
    for text, expected in (
        ("grounding: {max_distanse: 2}", "grounding.max_distanse: unknown key"),
        ("grounding: {max_distance: 2}", ""),
    ):
        (tmp_path / "mine.yaml").write_text(text)
        status, errors = substation("inspect", picture, "--out", tmp_path / "out", "--settings", tmp_path / "mine.yaml")
        assert (status, expected in "".join(errors)) == (2 * bool(expected), True)
    assert "realsense" in substation("inspect", picture, "--out", tmp_path / "other", "--camera", "kinect")[1][0]
    assert "no CUDA GPU" in substation("inspect", picture, "--out", tmp_path / "other", "--device", "cuda")[1][0]


def test_a_full_disk_leaves_whole_lines(bag, tmp_path):
    limited = [
        "bash",
        "-c",
        'ulimit -f 20 && exec "$@"',
        "-",
        *COMMAND,
        bag,
        "--out",
        tmp_path,
        "--no-overlays",
        "--no-clouds",
    ]
    run = subprocess.run(limited, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (1, "substation: File too large\n")
    assert 0 < len(lines(tmp_path)) < 8


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_whole_lines(number, picture, tmp_path):
    # A shell's background job would pass on an ignored SIGINT.
    command = ["env", "--default-signal=INT", *COMMAND, *[picture] * 500, "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (tmp_path / "overlays").exists():
            time.sleep(0.02)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == ("substation: interrupted\n", 1)
    assert 0 < len(lines(tmp_path)) < 500


@pytest.mark.skipif(not shutil.which("strace") and not os.environ.get("CI"), reason="needs strace")
def test_inspect_makes_no_network_call(bag, tmp_path):
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg,socket",
        "-e",
        "signal=none",
    ]
    subprocess.run([*trace, "-o", tmp_path / "calls", *COMMAND, bag, "--out", tmp_path], check=True)
    assert (tmp_path / "calls").read_text() == ""


def test_running_the_models_needs_neither_torch_nor_ros():
    program = (
        "import sys, numpy; from substation_perception import Inspector;"
        "Inspector().inspect(numpy.linspace(0, 255, 64 * 64 * 3).reshape(64, 64, 3).astype('u1'));"
        "print([name for name in ('torch', 'rclpy', 'open3d') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
