"""`model.json`: what a model folder says about its graph."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, model_validator

from ..core.errors import InputError, ModelError
from ..core.settings import Settings

MODEL_FORMAT = 1
MANIFEST, GRAPH, WEIGHTS, CARD = "model.json", "graph.onnx", "weights.safetensors", "README.md"
SIZE_STEP = 32
Task = Literal["wires", "hazards"]
Score = Annotated[float, Field(ge=0, le=1)]


class Architecture(Settings):
    """Which of the papers' modules a network has."""

    preset: Literal["default", "paper"] = Field(
        default="default", description="`paper`: the papers' own shapes, which have no pretrained weights."
    )
    lp_msr: bool = Field(default=True, description="Wires: enhance with LP-MSR.")
    dmwa: bool = Field(default=True, description="Wires: dynamic multi-window attention.")
    ainm: bool = Field(default=True, description="Hazards: adaptive image normalisation.")
    ms_lfe: bool = Field(default=True, description="Hazards: multi-scale local feature enhancement.")
    aafm: bool = Field(default=True, description="Hazards: adaptive attention feature module.")


class Manifest(Settings):
    format: int = MODEL_FORMAT
    task: Task
    classes: tuple[str, ...] = Field(min_length=1)
    thresholds: dict[str, Score]
    """The lowest score that is reported, for each class."""
    size: int = Field(ge=2 * SIZE_STEP, le=4096, multiple_of=SIZE_STEP)
    """The longest side at which an image enters the network."""
    architecture: Architecture = Architecture()
    int8: bool = False
    """Whether the graph is quantised. The weights never are."""
    graph_sha256: str = ""

    @model_validator(mode="after")
    def _each_class_has_a_threshold(self) -> "Manifest":
        if set(self.thresholds) != set(self.classes):
            raise ValueError("`thresholds` must name each class, and no other")
        return self

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


def read_manifest(folder: Path, task: Task | None = None) -> Manifest:
    path = folder / MANIFEST
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise ModelError(f"{folder} is not a model folder: cannot read its {MANIFEST} ({error.strerror})") from None
    except ValueError as error:
        raise ModelError(f"{path} is not valid JSON: {error}") from None
    version = content.get("format") if isinstance(content, dict) else None
    if version != MODEL_FORMAT:
        raise ModelError(f"{path} has model format {version}, and this release reads format {MODEL_FORMAT}")
    try:
        manifest = Manifest.parse(content, str(path))
    except InputError as error:
        raise ModelError(str(error)) from None
    if task is not None and manifest.task != task:
        raise ModelError(f"{folder} is a model for {manifest.task}, not for {task}")
    return manifest
