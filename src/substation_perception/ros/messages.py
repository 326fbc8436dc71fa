"""rclpy's messages from nested dicts."""

from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from ..io.fields import Fields
from ..io.messages import Message


@cache
def message_class(type_name: str) -> Any:
    """The class of a type such as `sensor_msgs/msg/Image`."""
    package, *_, name = type_name.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def fill(message: Message, fields: Fields) -> Message:
    for name, value in fields.items():
        if isinstance(value, dict):
            fill(getattr(message, name), value)
        elif isinstance(value, list):
            item = message_class(message.get_fields_and_field_types()[name].removeprefix("sequence<").rstrip(">"))
            setattr(message, name, [fill(item(), each) for each in value])
        elif isinstance(value, np.ndarray) and value.dtype == np.uint8:
            getattr(message, name).frombytes(value.data)  # Assigning it would check every byte in Python.
        else:
            setattr(message, name, value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
    return message


def build(type_name: str, fields: Fields) -> Message:
    return fill(message_class(type_name)(), fields)
