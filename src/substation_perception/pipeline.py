"""The one pipeline behind the nodes, the command line and the Python API."""

import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from .core.arrays import Floats, Image, Mask
from .core.camera import Camera
from .core.checks import checked_frame, checked_mask
from .core.errors import InputError
from .core.frame import Frame
from .core.refusal import Refusal, RefusalCode
from .core.resources import shipped_model
from .core.result import Detection, Lighting, Result
from .core.segmentation import Segmentation, damage_regions
from .hazards.alarms import Alarms, AlarmSettings
from .hazards.detector import HazardDetector
from .inference.runtime import Device
from .lighting.calibration import read_curve
from .lighting.lux import DEFAULT_CURVE, estimate_lux, lux_range
from .lighting.retinex import enhancement_strength
from .lighting.visibility import blindness
from .wires.locator import Locator, blank_result
from .wires.segmenter import WireSegmenter
from .wires.settings import GroundingSettings

TASKS = ("wires", "hazards")


def checked_tasks(tasks: Iterable[str]) -> tuple[str, ...]:
    """From a list, or from a text such as `wires,hazards`."""
    names = [name.strip() for name in (tasks.split(",") if isinstance(tasks, str) else tasks)]
    if not names or not set(names) <= set(TASKS):
        raise InputError(f"tasks must be wires, hazards or both, not {','.join(names)!r}")
    return tuple(task for task in TASKS if task in names)


class Inspector:
    """Finds wires, damage, a grounding target and hazards. One instance serves one camera, from one thread.

    `min_score` replaces the models' own thresholds for hazard and damage boxes. The models default to the
    shipped ones, and `lux_calibration` is a file from `substation calibrate`. The first image takes half a second
    longer, to compile the networks; `live` spends that time at the start instead.
    """

    def __init__(
        self,
        tasks: Iterable[str] = TASKS,
        *,
        settings: GroundingSettings | None = None,
        alarm_settings: AlarmSettings | None = None,
        min_score: float | None = None,
        wire_model: str | Path | None = None,
        hazard_model: str | Path | None = None,
        lux_calibration: str | Path | None = None,
        threads: int = 0,
        device: Device = "cpu",
        live: bool = False,
    ) -> None:
        self.tasks = checked_tasks(tasks)
        if min_score is not None and not 0 <= min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, not {min_score}")
        if device not in ("cpu", "cuda"):
            raise InputError(f"device must be cpu or cuda, not {device!r}")
        self.min_score = min_score
        self.side_by_side = threads != 1 and device == "cpu"
        self.locator = Locator(settings or GroundingSettings())
        self.alarms = Alarms(alarm_settings or AlarmSettings())
        self.segmenter: WireSegmenter | None = None
        self.detector: HazardDetector | None = None
        if "wires" in self.tasks:
            self.segmenter = WireSegmenter(Path(wire_model or shipped_model("wires")), threads, device, live)
        if "hazards" in self.tasks:
            self.detector = HazardDetector(Path(hazard_model or shipped_model("hazards")), threads, device, live)
        self._curve = read_curve(Path(lux_calibration)) if lux_calibration else DEFAULT_CURVE
        self._enhanced: bool | None = None

    def inspect(
        self,
        rgb: Image,
        depth: Floats | None = None,
        camera: Camera | None = None,
        points: Floats | None = None,
        lux: float | None = None,
    ) -> Result:
        """Inspect one image, independently of any other.

        `rgb` is H×W×3 uint8. `depth` is H×W float metres, NaN where unmeasured; `points`, N×3 in the optical
        frame, may stand in for it. `lux` is a light meter's reading.
        """
        return self.inspect_frame(Frame(rgb, depth, points, camera, lux=lux))

    def inspect_frame(self, frame: Frame) -> Result:
        """Inspect one frame, independently of any other."""
        return self._run(checked_frame(frame), Locator(self.locator.targeter.settings), None)

    def track(self, frame: Frame) -> Result:
        """Inspect the next frame of a sequence: wires keep their ids, the target holds, and hazards raise alarms."""
        frame = checked_frame(frame)
        result = self._run(frame, self.locator, self._enhanced)
        self._enhanced = bool(result.lighting and result.lighting.enhanced)
        if self.detector and not result.cannot_see:  # A low `min_score` shows more boxes, but raises no more alarms.
            thresholds = self.detector.manifest.thresholds
            self.alarms.update([hit for hit in result.hazards if hit.score >= thresholds[hit.label]], frame)
        return replace(result, alarms=self.alarms.current)

    def reset(self) -> None:
        """Forget the sequence so far."""
        self.locator.reset()
        self.alarms = Alarms(self.alarms.settings)
        self._enhanced = None

    def _run(self, frame: Frame, locator: Locator, was_enhanced: bool | None) -> Result:
        reading = frame.lux if frame.lux is not None and 0 <= frame.lux < math.inf else None
        lux = estimate_lux(frame.rgb, self._curve) if reading is None else float(reading)
        lighting = Lighting(lux, lux_range(lux), False, reading is not None)
        if cannot_see := frame.cannot_see or blindness(frame.rgb):
            refusal = Refusal(RefusalCode.CANNOT_SEE, cannot_see) if self.segmenter else None
            return replace(blank_result(frame), lighting=lighting, cannot_see=cannot_see, refusal=refusal)

        def hazards() -> tuple[Detection, ...]:
            return self.detector.detect(frame.rgb, self.min_score) if self.detector else ()

        if self.segmenter is None:
            return replace(blank_result(frame), lighting=lighting, hazards=hazards())
        strength = enhancement_strength(lux, was_enhanced) if self.segmenter.manifest.architecture.lp_msr else 0.0
        with ThreadPoolExecutor(1) as beside:  # The geometry leaves a core idle.
            found = beside.submit(hazards).result if self.detector and self.side_by_side else hazards
            result = locator.locate(self.segmenter.segment(frame.rgb, lux, strength, self.min_score), frame)
            return replace(result, lighting=replace(lighting, enhanced=strength > 0), hazards=found())


def locate(
    wire_mask: Mask,
    depth: Floats | None = None,
    camera: Camera | None = None,
    damage_mask: Mask | None = None,
    points: Floats | None = None,
    settings: GroundingSettings | None = None,
) -> Result:
    """Wires in 3D and a grounding target from any segmenter's H×W masks. One mask may cover several wires.

    A mask does not say whether a wire is insulated, so that check is the caller's.
    """
    wire = checked_mask(wire_mask, "wire_mask")
    damage = () if damage_mask is None else damage_regions(checked_mask(damage_mask, "damage_mask", wire.shape))
    frame = checked_frame(Frame(np.broadcast_to(np.uint8(0), (*wire.shape, 3)), depth, points, camera), pack=False)
    return Locator(settings or GroundingSettings()).locate(Segmentation(wire, damage=damage), frame)
