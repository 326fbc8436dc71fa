"""Settings as ROS parameters: described, bounded, and validated whenever they change."""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..core.errors import InputError
from ..core.settings import Settings, bounds

S = TypeVar("S", bound=Settings)


def _descriptor(field: FieldInfo, read_only: bool) -> ParameterDescriptor:
    # Dynamic typing lets `1` stand for `1.0`; the settings' own validation still rejects a wrong type.
    descriptor = ParameterDescriptor(description=field.description, read_only=read_only, dynamic_typing=True)
    if (limits := bounds(field)) is not None:
        if field.annotation is int:
            descriptor.integer_range = [IntegerRange(from_value=int(limits[0]), to_value=int(limits[1]))]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=limits[0], to_value=limits[1])]
    return descriptor


def _plain(value: Any) -> Any:
    return value if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


class Parameters:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._groups: dict[type[Settings], Settings] = {}
        self._given = {name: _plain(parameter.value) for name, parameter in node._parameter_overrides.items()}
        self.locked: type[Settings] | None = None
        """A group that cannot change for now."""

    def __getitem__(self, kind: type[S]) -> S:
        return cast(S, self._groups[kind])

    def declare(self, defaults: S, read_only: bool = False) -> S:
        kind = type(defaults)
        given = {name: value for name, value in self._given.items() if name in kind.model_fields}
        settings = self._groups[kind] = kind.parse(defaults.model_dump() | given, "parameters")
        for name, value in settings:
            descriptor = _descriptor(kind.model_fields[name], read_only)
            self._node.declare_parameter(name, _plain(value), descriptor, ignore_override=True)
        return settings

    def finish(self, of_other_nodes: Iterable[type[Settings]]) -> None:
        """Refuse misspelt names, then accept changes. A file may serve both nodes, so the other's names pass."""
        known = {name for kind in of_other_nodes for name in kind.model_fields}
        unknown = [name for name in self._given if not (name in known or "." in name or self._node.has_parameter(name))]
        if unknown:
            raise InputError(f"unknown parameters: {', '.join(unknown)}")
        self._node.add_on_set_parameters_callback(self._change)

    def _change(self, parameters: list[Parameter]) -> SetParametersResult:
        changed = {}
        for kind, settings in self._groups.items():
            values = {each.name: _plain(each.value) for each in parameters if each.name in kind.model_fields}
            if values and kind is self.locked:
                return SetParametersResult(reason=f"{', '.join(values)} can change only while the node is unconfigured")
            try:
                changed[kind] = settings.changed(**values) if values else settings
            except InputError as error:
                return SetParametersResult(reason=str(error))
        self._groups = changed
        return SetParametersResult(successful=True)
