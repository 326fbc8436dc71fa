"""Starts the inspection nodes for one camera, and optionally a bag player and RViz."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription

PACKAGE = "substation_perception"
EXECUTABLES = {"wires": "wire_inspector", "hazards": "hazard_detector"}
ARGUMENTS = {
    "camera": ("", "realsense, zed, orbbec, mecheye, generic (the default), or a profile's .yaml file"),
    "tasks": ("wires,hazards", "wires, hazards or both"),
    "bag": ("", "a recording to replay instead of a live camera"),
    "loop": ("false", "replay the bag again and again"),
    "fixed_frame": ("", "the TF frame of the results; empty means the camera's"),
    "params_file": ("", "a ROS parameter file; config/inspect.yaml shows the form"),
    "namespace": ("substation", "one for each camera"),
    "device": ("", "cpu (the default) or cuda"),
    "rviz": ("false", "also start RViz"),
}
RVIZ_TOPICS = ("markers", "wires/points", "wires/overlay", "hazards/overlay", "grounding/pose")


def existing(name: str, value: str) -> str:
    path = Path(value).expanduser().absolute()
    if not path.exists():
        raise FileNotFoundError(f"{name}:={value}: no such file or folder")
    return str(path)


def nodes(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    share, namespace = Path(__file__).parents[1], given["namespace"]
    tasks = {task.strip() for task in given["tasks"].split(",")}
    if not tasks <= set(EXECUTABLES):
        raise ValueError(f"tasks:={given['tasks']}: expected wires, hazards or wires,hazards")
    profiles = sorted(path.stem for path in (share / "config" / "cameras").glob("*.yaml"))
    if given["camera"].lower().endswith((".yaml", ".yml")):
        given["camera"] = existing("camera", given["camera"])
    elif given["camera"] not in ("", *profiles):
        raise ValueError(f"camera:={given['camera']}: expected one of {', '.join(profiles)}, or a .yaml file")

    # An argument that is given wins over the parameter file, and the file over the camera's profile.
    overrides = {name: given[name] for name in ("camera", "fixed_frame", "device") if given[name]}
    if given["bag"]:
        overrides["use_sim_time"] = True
    parameters = [existing("params_file", given["params_file"])] if given["params_file"] else []
    actions = [
        Node(
            package=PACKAGE,
            executable=executable,
            name=executable,
            namespace=namespace,
            parameters=[*parameters, overrides] if overrides else parameters,
            output="screen",
            respawn=True,
            respawn_delay=1.0,
        )
        for task, executable in EXECUTABLES.items()
        if task in tasks
    ]
    if given["bag"]:
        play = ["play", existing("bag", given["bag"]), "--clock", "--connect", "--subscribers", str(len(tasks))]
        play += ["--camera", given["camera"] or "generic", *(["--loop"] if given["loop"].lower() == "true" else [])]
        actions.append(
            Node(package=PACKAGE, executable="substation", namespace=namespace, arguments=play, output="screen")
        )
    if given["rviz"].lower() == "true":
        frame = ["-f", given["fixed_frame"]] if given["fixed_frame"] else []
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=namespace,
                arguments=["-d", str(share / "config" / "inspect.rviz"), *frame],
                parameters=[{"use_sim_time": bool(given["bag"])}],
                remappings=[(f"/substation/{topic}", topic) for topic in RVIZ_TOPICS],
            )
        )
    return actions


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
