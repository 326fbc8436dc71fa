import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from scenes import SHARED, lines
from streams import STAMP, head, image, info, transform

from substation_perception import Camera, InputError
from substation_perception.core.errors import CutShortError
from substation_perception.io.bags.frames import BagFrames
from substation_perception.io.bags.part import zstd
from substation_perception.io.bags.reader import Bag
from substation_perception.io.bags.types import typestore
from substation_perception.io.profiles import Profile, StreamSettings, Topics

COUNT = 8
PICTURES = np.random.default_rng(0).integers(0, 255, (COUNT, 48, 64, 3), np.uint8)
CAMERA = Camera(64, 48, 60, 60, 32, 24)
IN_MAP = Profile(stream=StreamSettings(fixed_frame="map"))


def recorded(late=False, color="/cam/color/image_raw"):
    """Topic, time and message."""
    once = [("/tf_static", transform("map", "color", np.eye(4))), ("/cam/color/camera_info", info(CAMERA))]
    entries = [(topic, STAMP + (10**10 if late else -1), message) for topic, message in once]
    for step, picture in enumerate(PICTURES):
        entries.append(
            (
                "/cam/depth/image_raw",
                STAMP + step * 10**8,
                image(np.full((48, 64), 900, "u2"), "16UC1", head(step / 10)),
            )
        )
        entries.append((color, STAMP + step * 10**8 + 1, image(picture, "rgb8", head(step / 10))))
    return sorted(entries, key=lambda entry: entry[1])


def cdr(message):
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


def ros1(message):
    return bytes(typestore().cdr_to_ros1(cdr(message), message.__msgtype__))


def write_ros2(path, entries, storage="SQLITE3", compression=None):
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        types = {topic: message.__msgtype__ for topic, _, message in entries}
        links = {topic: writer.add_connection(topic, name, typestore=typestore()) for topic, name in types.items()}
        other = writer.add_connection("/arm", "vendor/msg/State", msgdef="int8 x", rihs01="RIHS01_" + "0" * 64)
        writer.write(other, entries[0][1], b"\0\1\0\0\7")
        for topic, time, message in entries:
            writer.write(links[topic], time, cdr(message))
    return path


def write_ros1(path, entries, compression=None):
    writer = rosbag1.Writer(path.with_suffix(".bag"))
    writer.chunk_threshold = 40_000
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    with writer:
        types = {topic: message.__msgtype__ for topic, _, message in entries}
        links = {topic: writer.add_connection(topic, name, typestore=typestore(True)) for topic, name in types.items()}
        for topic, time, message in entries:
            writer.write(links[topic], time, ros1(message))
    return path.with_suffix(".bag")


def write_mcap(path, entries, profile="ros2", **options):
    with path.with_suffix(".mcap").open("wb") as file:
        writer, channels = McapWriter(file, chunk_size=40_000, **options), {}
        writer.start(profile)
        for topic, time, message in entries:
            if topic not in channels:
                name = message.__msgtype__ if profile == "ros2" else message.__msgtype__.replace("/msg/", "/")
                schema = writer.register_schema(name, f"{profile}msg", b"")
                channels[topic] = writer.register_channel(topic, "cdr" if profile == "ros2" else "ros1", schema)
            writer.add_message(channels[topic], time, (cdr if profile == "ros2" else ros1)(message), time)
        writer.finish()
    return path.with_suffix(".mcap")


def without_definitions(path, entries):
    (file,) = write_ros2(path, entries).glob("*.db3")
    with closing(sqlite3.connect(file)) as database:
        database.execute("DROP TABLE message_definitions")
    return file


def split(path, entries):
    """In files 2 and 10, which sort wrongly as text."""
    write_ros2(path, entries)
    next(path.glob("*.db3")).unlink()
    for number, part in ((2, entries[:7]), (10, entries[7:])):
        without_definitions(path.with_name(f"part{number}"), part).rename(path / f"bag_{number}.db3")
    return path


CONTAINERS = {
    "sqlite3 folder": write_ros2,
    "sqlite3 file without definitions": without_definitions,
    "split": split,
    "mcap folder": lambda path, entries: write_ros2(path, entries, "MCAP"),
    "zstd files": lambda path, entries: write_ros2(path, entries, compression="FILE"),
    "zstd messages": lambda path, entries: write_ros2(path, entries, "MCAP", "MESSAGE"),
    "mcap file": lambda path, entries: write_mcap(path, entries, compression=CompressionType.NONE),
    "mcap with zstd chunks": write_mcap,
    "mcap without chunks": lambda path, entries: write_mcap(path, entries, use_chunking=False),
    "mcap with the ros1 profile": lambda path, entries: write_mcap(path, entries, "ros1"),
    "ros1": write_ros1,
    "ros1 with lz4": lambda path, entries: write_ros1(path, entries, "LZ4"),
}


def read(path, profile=IN_MAP, **topics):
    with Bag(path) as bag:
        return list(BagFrames(bag, profile, Topics(**topics))), bag.losses


@pytest.mark.parametrize("container", CONTAINERS)
def test_each_container_is_read_and_late_calibration_holds_from_the_start(container, tmp_path):
    frames, losses = read(CONTAINERS[container](tmp_path / "bag", recorded(late=True)))
    assert np.array_equal([frame.rgb for frame in frames], PICTURES)
    assert [(frame.no_3d, frame.camera, frame.depth[0, 0]) for frame in frames] == [
        (None, CAMERA, pytest.approx(0.9))
    ] * COUNT
    assert losses == []


@pytest.mark.parametrize("container", [name for name in CONTAINERS if name != "split"])
def test_a_bag_cut_at_any_point_yields_its_complete_frames(container, tmp_path):
    path = CONTAINERS[container](tmp_path / "bag", recorded())
    file = path if path.is_file() else max(path.iterdir(), key=lambda each: each.stat().st_size)
    whole, counts = file.read_bytes(), []
    for size in (0, 5, 30, *np.linspace(200, len(whole) - 1, 23).astype(int)):
        file.write_bytes(whole[:size])
        try:
            frames, losses = read(path)
        except CutShortError as error:
            frames, losses = [], [str(error)]
        assert "cut short" in losses[0]
        assert all(np.array_equal(frame.rgb, picture) for frame, picture in zip(frames, PICTURES, strict=False))
        counts.append(len(frames))
        if container in ("mcap file", "mcap folder", "ros1"):
            assert len(frames) == sum(picture.tobytes() in whole[: max(0, size - 4)] for picture in PICTURES)
    assert counts == sorted(counts)
    assert counts[-1] >= COUNT - 2  # A page or a compressed block is lost whole.


def test_a_long_sqlite_bag_survives_the_loss_of_its_tree(tmp_path):
    entries = [("/image", STAMP + step, image(PICTURES[0, :16], "rgb8", head(step))) for step in range(1500)]
    file = without_definitions(tmp_path / "bag", entries)
    file.write_bytes(file.read_bytes()[: 300 * 4096])
    assert 270 < len(read(file, Profile())[0]) < 300


def test_losses_are_stated_and_give_exit_status_1(bag, tmp_path, substation):
    copy = shutil.copytree(bag, tmp_path / "copy")
    (copy / "metadata.yaml").unlink()
    (file,) = copy.iterdir()
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    status, errors = substation("inspect", copy, "--out", tmp_path / "out", "--tasks", "hazards")
    assert (status, "metadata.yaml" in errors[0], "cut short" in errors[1]) == (1, True, True)
    assert 3 <= len(lines(tmp_path / "out")) <= 4
    file.write_bytes(file.read_bytes()[:50])
    assert substation("inspect", file, "--out", tmp_path / "none")[0] == 1


def test_a_corrupt_message_costs_one_frame(tmp_path):
    entries = recorded()
    entries[5][2].data = entries[5][2].data[:10]
    frames, (loss,) = read(write_mcap(tmp_path / "bag", entries))
    assert len(frames) == COUNT - 1
    assert "1 message was skipped" in loss


def test_a_compressed_file_that_is_no_bag_is_named(tmp_path):
    (tmp_path / "a.mcap.zstd").write_bytes(zstd.compress(PICTURES.tobytes()))
    with pytest.raises(InputError, match="not a ROS bag"):
        Bag(tmp_path / "a.mcap.zstd")


def test_several_cameras_are_listed_and_one_can_be_chosen(tmp_path):
    second = [entry for entry in recorded(color="/rear/color/image_raw") if entry[0].startswith("/rear")]
    path = write_mcap(tmp_path / "bag", recorded() + second)
    with pytest.raises(InputError, match="--color-topic: /cam/color/image_raw, /rear/color/image_raw"):
        read(path)
    with pytest.raises(InputError, match=r"no sensor_msgs/msg/Image topic /wrong"):
        read(path, color="/wrong")
    assert read(path, color="cam/color/image_raw")[0][0].no_3d is None


def test_another_cameras_calibration_is_not_borrowed(tmp_path):
    other = ("/cam/ir/camera_info", STAMP, info(CAMERA, head(frame="ir")))
    path = write_mcap(tmp_path / "bag", [other, *(entry for entry in recorded() if "camera_info" not in entry[0])])
    assert read(path)[0][0].no_3d.code == "NO_CALIBRATION"


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the public data")
@pytest.mark.parametrize(
    ("name", "topic", "expected"),
    [
        ("ait_images", "", 3),
        ("robologs_tiny.bag", "/dvs/image_raw", 4),
        ("robologs_tiny.mcap", "/dvs/image_raw", 4),
        ("robologs_tiny_svo.bag", "", 10),
        ("spot_raw.bag", "", 1),
        ("spot_compressed.bag", "", 1),
    ],
)
def test_real_bags(name, topic, expected):
    frames, losses = read(SHARED / "bags" / name, Profile(), color=topic)
    assert (len(frames), losses) == (expected, [])
