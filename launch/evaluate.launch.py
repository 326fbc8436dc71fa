"""Runs `substation evaluate`."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription

OPTIONS = ("out", "camera", "tasks", "fixed_frame", "labels", "wire_model", "hazard_model")
SWITCHES = ("live", "relight", "overwrite")


def evaluation(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ("bag", *OPTIONS, *SWITCHES)}
    command = [
        "evaluate",
        given["bag"],
        *(f"--{name.replace('_', '-')}={given[name]}" for name in OPTIONS if given[name]),
    ]
    command += [f"--{name}" for name in SWITCHES if given[name].lower() == "true"]
    return [
        Node(
            package="substation_perception",
            executable="substation",
            arguments=command,
            output="screen",
            on_exit=Shutdown(),
        )
    ]


def generate_launch_description():
    defaults = dict.fromkeys(OPTIONS, "") | dict.fromkeys(SWITCHES, "false") | {"out": "evaluation"}
    declared = [
        DeclareLaunchArgument(name, default_value=value, description=f"as --{name.replace('_', '-')} of the command")
        for name, value in defaults.items()
    ]
    bag = DeclareLaunchArgument("bag", description="a bag, a folder of bags or a labelled dataset")
    return LaunchDescription([bag, *declared, OpaqueFunction(function=evaluation)])
