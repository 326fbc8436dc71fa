"""Dispatch, and errors as one line. Exit status: 0 done, 1 failed or done in part, 2 wrong usage or unusable input."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from ..core.errors import InputError, ModelError, PerceptionError
from .parser import build_parser

DONE, PARTLY, UNUSABLE = 0, 1, 2
EXTRAS = {
    **dict.fromkeys(
        ("torch", "onnx", "onnxruntime", "safetensors", "tensorboard", "huggingface_hub"), "install the `train` extra"
    ),
    **dict.fromkeys(
        ("rclpy", "substation_msgs", "vision_msgs", "tf2_msgs"), "source a ROS 2 workspace, or run scripts/setup"
    ),
}


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def complain(message: object) -> None:
    print(f"substation: {message}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    own = arguments.index("--ros-args") if "--ros-args" in arguments else len(arguments)
    options = build_parser().parse_args(arguments[:own])
    options.ros_arguments = arguments[own:]
    for name, value in (
        ("OPENCV_LOG_LEVEL", "SILENT"),
        ("OPENCV_FFMPEG_LOGLEVEL", "-8"),
        ("OPENBLAS_NUM_THREADS", "1"),
    ):
        os.environ.setdefault(name, value)
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(import_module(f".{options.command}", __package__).run(options))
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        complain(f"`{options.command}` needs {error.name}: {EXTRAS[error.name]}")
        return UNUSABLE
    except (PerceptionError, OSError) as error:
        complain(describe(error))
        return UNUSABLE if isinstance(error, InputError | ModelError) else PARTLY
    except KeyboardInterrupt:
        complain("interrupted")
        return PARTLY
    finally:
        signal.signal(signal.SIGTERM, earlier)
