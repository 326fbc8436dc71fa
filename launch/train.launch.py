"""Runs `substation train`."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription

ARGUMENTS = {
    "recipe": (None, "a .yaml file, or the name of one in config/recipes"),
    "data": (".", "the folder that the recipe's paths start from"),
    "out": (None, "the run's folder; a run that it already holds is resumed"),
    "device": ("cpu", "cpu or cuda"),
    "set": ("", "changes to the recipe, such as 'steps=500 seed=1'"),
}


def training(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    command = ["train", given["recipe"], *(f"--{name}={given[name]}" for name in ("data", "out", "device"))]
    command += [f"--set={change}" for change in given["set"].split()]
    options = {"output": "screen", "emulate_tty": True, "on_exit": Shutdown()}
    return [Node(package="substation_perception", executable="substation", arguments=command, **options)]


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=training)])
