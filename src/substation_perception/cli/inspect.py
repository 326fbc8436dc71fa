"""`substation inspect`."""

from argparse import Namespace
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from ..core.allocator import keep_buffers
from ..core.errors import CutShortError, InputError, PerceptionError
from ..core.frame import Frame
from ..core.result import Result
from ..io import outputs
from ..io.sources import find_inputs, open_source
from .main import DONE, PARTLY, UNUSABLE, complain, describe
from .options import inspector_of, profile_of, topics_of

if TYPE_CHECKING:
    from ..io.recorder import Recorder

OUTPUTS = (outputs.RESULTS, outputs.OVERLAYS, outputs.CLOUDS, outputs.RECORDING)


def run(options: Namespace) -> int:
    keep_buffers(64)
    with ExitStack() as cleanup:
        return _Inspection(options, cleanup).run()


class _Inspection:
    def __init__(self, options: Namespace, cleanup: ExitStack) -> None:
        self.options, self.cleanup = options, cleanup
        self.earlier = outputs.check_free(options.out, OUTPUTS, options.overwrite)
        for path in options.inputs:
            if any(path.resolve().is_relative_to(earlier.resolve()) for earlier in self.earlier):
                raise InputError(f"--overwrite would delete the input {path}: choose another --out")
        self.profile = profile_of(options)
        self.inspector = inspector_of(options, self.profile, options.min_score)
        self.results: outputs.JsonLines | None = None
        self.recorder: Recorder | None = None
        self.problems, self.cut_short = 0, False
        self.tally: Counter[str] = Counter()

    def run(self) -> int:
        own = {(self.options.out / name).resolve() for name in OUTPUTS}
        inputs: list[Path] = []
        for path in self.options.inputs:
            try:
                inputs += find_inputs(path, lambda child: child.name in OUTPUTS and child.resolve() in own)
            except (InputError, OSError) as error:
                self._report(describe(error))
        with tqdm(total=len(inputs), unit="frame", disable=None, leave=False) as bar:
            for path in inputs:
                try:
                    self._inspect(path, bar)
                except InputError as error:
                    self.cut_short |= isinstance(error, CutShortError)
                    self._report(error)
        if self.results is None:
            return PARTLY if self.cut_short else UNUSABLE
        found = ", ".join(f"{count} with {what}" for what, count in self.tally.items() if count) or "nothing found"
        count = self.results.count
        print(f"{count} {'frame' if count == 1 else 'frames'}: {found}. Results are in {self.options.out}")
        return PARTLY if self.problems else DONE

    def _inspect(self, path: Path, bar: "tqdm[Any]") -> None:
        with open_source(path, self.profile, topics_of(self.options)) as source:
            bar.total = (bar.total or 0) + source.length - 1
            self.inspector.reset()
            for frame in source.frames:
                self._write(
                    frame, self.inspector.track(frame) if source.is_sequence else self.inspector.inspect_frame(frame)
                )
                bar.update()
            for loss in source.losses:
                self.cut_short = True
                self._report(loss)

    def _write(self, frame: Frame, result: Result) -> None:
        options = self.options
        if self.results is None:  # Only now, so that a run without one usable input leaves earlier results alone.
            outputs.remove(self.earlier)
            options.out.mkdir(parents=True, exist_ok=True)
            self.results = outputs.JsonLines(options.out / outputs.RESULTS)
            self.cleanup.callback(self.results.close)
            if options.record:
                from ..io.recorder import Recorder

                self.recorder = Recorder(options.out / outputs.RECORDING, self.inspector.tasks)
                self.cleanup.enter_context(self.recorder)
        self.results.write(result.to_dict())
        found = {"wires": result.wires, "damage": result.damage, "a target": result.target, "hazards": result.hazards}
        self.tally.update({what: int(bool(value)) for what, value in (found | {"no sight": result.cannot_see}).items()})
        name = outputs.output_name(self.results.count, frame.source)
        if not options.no_overlays:
            outputs.write_overlay(options.out / outputs.OVERLAYS / f"{name}.jpg", frame, result)
        if self.recorder is not None:
            self.recorder.record(frame, result)
        if not options.no_clouds:
            try:
                outputs.write_cloud(options.out / outputs.CLOUDS / f"{name}.ply", frame, result)
            except PerceptionError as error:
                options.no_clouds = True
                self._report(error)

    def _report(self, problem: object) -> None:
        self.problems += 1
        with tqdm.external_write_mode():
            complain(problem)
