"""The base of every group of settings.

A setting's type, default, bounds and description are declared once, as a pydantic field. ROS parameters,
configuration files and the tables in the docs are all derived from that declaration.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from .errors import InputError

S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls: type[S], values: Any, origin: str = "settings") -> S:
        """Validate `values`, or raise an InputError that names `origin` and each wrong key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = [
                ": ".join(filter(None, [".".join(map(str, fault["loc"])), _explain(fault)])) for fault in error.errors()
            ]
            raise InputError(f"{origin}: {'; '.join(faults)}") from None

    def changed(self: S, **values: Any) -> S:
        """A validated copy with `values` replaced."""
        return self.parse(self.model_dump() | values)


def _explain(fault: Mapping[str, Any]) -> str:
    return "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping that a YAML file holds."""
    try:
        content = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold `key: value` lines")
    return content


def bounds(field: FieldInfo) -> tuple[float, float] | None:
    """A numeric setting's limits, if it has both."""
    limits = {
        name: float(getattr(rule, name))
        for rule in field.metadata
        for name in ("ge", "gt", "le")
        if hasattr(rule, name)
    }
    low = limits.get("ge", limits.get("gt"))
    return None if low is None or "le" not in limits else (low, limits["le"])
