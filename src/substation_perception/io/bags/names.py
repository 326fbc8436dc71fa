"""Which files and folders are bags, and the names of the message types in them."""

import re
from pathlib import Path

ROS2_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
FILE_SUFFIXES = (*ROS2_SUFFIXES, ".bag", ".bag.active")
METADATA = "metadata.yaml"
IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CLOUD, INFO = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/CameraInfo"
ILLUMINANCE, TRANSFORMS = "sensor_msgs/msg/Illuminance", "tf2_msgs/msg/TFMessage"


def stored_files(folder: Path) -> list[Path]:
    files = [path for path in folder.iterdir() if path.name.lower().endswith(ROS2_SUFFIXES) and path.name[0] != "."]
    files = [path for path in files if path.suffix != ".zstd" or path.with_suffix("") not in files]
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name))


def is_bag(path: Path) -> bool:
    """A folder is one bag if it has metadata, or if it holds the numbered files of one recording and no others."""
    if not path.is_dir():
        return path.name.lower().endswith(FILE_SUFFIXES) or path.name == METADATA
    stems = {re.sub(r"_\d+\..*", "", file.name) for file in stored_files(path)}
    if (path / METADATA).is_file():
        return bool(stems) or b"rosbag2_bagfile_information" in (path / METADATA).read_bytes()
    return len(stems) == 1 and not stems.pop().lower().endswith(ROS2_SUFFIXES)
