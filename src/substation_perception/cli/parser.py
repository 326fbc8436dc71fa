"""Every subcommand's options. Imports nothing heavy, so that `--help` is instant."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from .. import __version__

N = TypeVar("N", int, float)
KINDS = ("plain", "crossing", "occluded", "damaged", "varied")
LIGHTING = ("low", "indoor", "weak_cloudy", "strong_cloudy", "clear", "extreme", "all")


def between(kind: Callable[[str], N], low: N, high: N) -> Callable[[str], N]:
    def number(text: str) -> N:
        if not low <= kind(text) <= high:
            raise ArgumentTypeError(f"must be from {low} to {high}")
        return kind(text)

    return number


def size(text: str) -> tuple[int, int]:
    width, height = map(between(int, 64, 4096), text.lower().split("x"))
    return width, height


def _output(add: Any, what: str, overwrite: bool = True) -> None:
    add("--out", type=Path, required=True, metavar="DIR", help=what)
    if overwrite:
        add("--overwrite", action="store_true", help="replace the earlier results in DIR")


def _camera(add: Any) -> None:
    add(
        "--camera",
        default="generic",
        metavar="PROFILE",
        help="generic, realsense, zed, orbbec, mecheye or a .yaml file",
    )
    for name in ("color", "depth", "points"):
        add(f"--{name}-topic", default="", metavar="T", help=f"a bag's {name} topic, if it has several")


def _pipeline(add: Any) -> None:
    add("--tasks", help="wires, hazards or wires,hazards")
    _camera(add)
    add("--fixed-frame", metavar="F", help="give poses in this TF frame instead of the camera's")
    add("--settings", type=Path, metavar="FILE", help="YAML laid over the camera profile")
    add("--wire-model", type=Path, metavar="DIR", help="a model folder to use instead of the shipped one")
    add("--hazard-model", type=Path, metavar="DIR", help="the same, for hazards")
    add("--lux-calibration", type=Path, metavar="FILE", help="from `substation calibrate`")
    add("--threads", type=between(int, 0, 256), default=0, metavar="N", help="for the networks; default: up to 4")
    add("--device", choices=("cpu", "cuda"), default="cpu")


def _inspect(add: Any) -> None:
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="an image, a folder, a video or a bag")
    _output(add, "receives results.jsonl, overlays/ and clouds/")
    _pipeline(add)
    add("--min-score", type=between(float, 0.0, 1.0), metavar="S", help="lowest score of a hazard or damage box")
    add("--no-overlays", action="store_true", help="write no pictures")
    add("--no-clouds", action="store_true", help="write no PLY files")
    add("--record", action="store_true", help="also write the nodes' topics as an MCAP bag, DIR/recording")


def _evaluate(add: Any) -> None:
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="a bag, a folder of bags, or a labelled dataset")
    _output(add, "receives report.html and metrics.json")
    _pipeline(add)
    add("--split", default="val", help="a dataset's split; default: val")
    add("--labels", type=Path, metavar="PATH", help="a bag's corrected COCO export; default: NAME.labels beside it")
    add("--live", action="store_true", help="replay through the nodes, and measure delay and drops")
    add("--relight", action="store_true", help="repeat the run in dark and in glare")
    add("--night", action="store_true", help="repeat it by headlamp, with hard shadows, with blur and in infrared")
    add("--compare", nargs="+", type=Path, metavar="MODEL", help="repeat the run with these models, side by side")
    add("--require", action="append", default=[], metavar="RULE", help="exit 1 unless it holds: 'wires.iou>=0.7'")
    add("--jobs", type=between(int, 0, 256), default=0, metavar="N", help="runs at once; default: one for each core")


def _simulate(add: Any) -> None:
    add("what", nargs="?", choices=("bag", "dataset"), default="bag", help="default: bag")
    _output(add, "a folder that does not exist yet", overwrite=False)
    add("--seed", type=between(int, 0, 2**63), default=0)
    add("--size", type=size, default=(640, 480), metavar="WxH")
    add("--kind", choices=KINDS, help="default: damaged for a bag, varied for a dataset")
    add("--lighting", choices=LIGHTING, help="default: indoor for a bag, all for a dataset")
    add(
        "--sensor",
        choices=("stereo", "structured", "exact", "blind", "none"),
        default="stereo",
        help="the depth camera",
    )
    add("--backgrounds", nargs="+", type=Path, default=[], metavar="PATH", help="photographs without wires, or folders")
    add("--frames", type=between(int, 1, 10**7), default=30, help="bag: its length")
    add("--rate", type=between(float, 0.01, 1000.0), default=10.0, metavar="HZ", help="bag: frames in a second")
    add("--moving", action="store_true", help="bag: the camera moves in the frame `map`")
    for split, count in (("train", 200), ("val", 40), ("test", 0)):
        add(f"--{split}", type=between(int, 0, 10**7), default=count, metavar="N", help=f"dataset: {split} scenes")


def _play(add: Any) -> None:
    add("bag", type=Path, metavar="BAG")
    add("--rate", type=between(float, 0.001, 1000.0), default=1.0, help="speed, as a multiple of real time")
    add("--loop", action="store_true", help="start again at the end")
    add("--clock", action="store_true", help="publish the bag's time on /clock")
    add("--connect", action="store_true", help="publish only the camera, on the topics that the nodes listen to")
    add("--subscribers", type=between(int, 0, 100), default=0, metavar="N", help="first wait for N of them on an image")
    _camera(add)


def _train(add: Any) -> None:
    add("recipe", metavar="RECIPE", help="a .yaml file, or the name of one in config/recipes")
    _output(add, "the run's folder; a run that it already holds is resumed", overwrite=False)
    add("--data", type=Path, default=Path(), metavar="DIR", help="the folder that the recipe's paths start from")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change the recipe, such as steps=500")
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--threads", type=between(int, 0, 256), default=0, metavar="N", help="default: all cores")
    add("--workers", type=between(int, 0, 256), default=0, metavar="N", help="processes that prepare batches")


def _export(add: Any) -> None:
    add("input", type=Path, metavar="INPUT", help="a model folder; or a bag or video, to label in CVAT")
    _output(add, "a folder that does not exist yet", overwrite=False)
    add("--size", type=int, metavar="PIXELS", help="model: another longest side, a multiple of 32")
    add("--every", type=between(float, 0.0, 1e6), default=1.0, metavar="SECONDS", help="frames: the time between two")
    _pipeline(add)


def _calibrate(add: Any) -> None:
    add("readings", type=Path, metavar="CSV", help="columns `image` and `lux`; images are found beside it")
    add("--out", type=Path, required=True, metavar="FILE", help="the calibration to write")
    add("--overwrite", action="store_true", help="replace FILE")


def _benchmark(add: Any) -> None:
    add("--peer", type=Path, metavar="PYTHON", help="the interpreter of an environment that has ultralytics")
    add("--sizes", nargs="+", type=size, default=[(640, 480)], metavar="WxH")
    add("--cases", nargs="+", default=["normal", "dark"], choices=("normal", "dark", "ten_wires", "cloud"))
    add("--frames", type=between(int, 1, 10**5), default=60, help="timed frames for each case")
    add("--threads", type=between(int, 0, 256), default=0, metavar="N", help="for the product and the peer")
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--nodes", action="store_true", help="also time the ROS nodes under a 30 Hz camera")
    add("--json", type=Path, metavar="FILE", help="also write the figures here")


COMMANDS: dict[str, tuple[str, Callable[[Any], None]]] = {
    "inspect": ("find wires, damage, a grounding target and hazards", _inspect),
    "evaluate": ("score the models on bags or labelled datasets, and write a report", _evaluate),
    "simulate": ("make RGB-D scenes with exact truth, as a bag or a dataset", _simulate),
    "play": ("replay a bag to ROS 2 topics", _play),
    "train": ("train or fine-tune a model from a recipe", _train),
    "export": ("export a model's graph again, or a recording's frames for labelling", _export),
    "calibrate": ("fit a camera's curve from brightness to lux", _calibrate),
    "benchmark": ("time the pipeline, beside Ultralytics if it is installed", _benchmark),
}


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="substation", description="Perception for substation inspection robots.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (purpose, declare) in COMMANDS.items():
        declare(commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.").add_argument)
    return parser
