"""`substation export`: a model for the runtime, or a recording's frames for labelling."""

import math
import shutil
from argparse import Namespace
from collections.abc import Iterator

from tqdm import tqdm

from ..core.errors import InputError
from ..core.frame import Frame
from ..core.result import Result
from ..datasets.proposals import write_proposals
from ..inference.manifest import CARD
from ..io.bags.names import is_bag
from ..io.sources import VIDEO_SUFFIXES, open_source
from .main import DONE, PARTLY, complain
from .options import inspector_of, profile_of, topics_of


def run(options: Namespace) -> int:
    if options.out.exists():
        raise InputError(f"{options.out} already exists: choose another --out")
    if not options.input.exists():
        raise InputError(f"{options.input}: no such file or folder")
    is_recording = is_bag(options.input) or options.input.suffix.lower() in VIDEO_SUFFIXES
    return _frames(options) if is_recording else _model(options)


def _model(options: Namespace) -> int:
    from ..networks.catalog import load_network
    from ..training.export import write_model

    network, manifest = load_network(options.input)
    write_model(network, manifest.changed(size=options.size or manifest.size), options.out)
    if (options.input / CARD).exists():
        shutil.copyfile(options.input / CARD, options.out / CARD)
    print(f"Wrote {options.out}")
    return DONE


def _frames(options: Namespace) -> int:
    profile = profile_of(options)
    inspector = inspector_of(options, profile, None)
    networks = [network for network in (inspector.segmenter, inspector.detector) if network]
    classes = list(dict.fromkeys(name for network in networks for name in network.manifest.classes))
    with open_source(options.input, profile, topics_of(options)) as source:

        def chosen() -> Iterator[tuple[Frame, Result]]:
            last = -math.inf
            for frame in tqdm(source.frames, total=source.length, unit="frame", leave=False, disable=None):
                if abs((frame.stamp or 0) - last) >= options.every - 1e-4:
                    last = frame.stamp or 0
                    yield frame, inspector.inspect_frame(frame)

        count = write_proposals(options.out, chosen(), classes, "wires" in inspector.tasks)
    print(f"Wrote {count} frames with model-labelled proposals to {options.out}")
    for loss in source.losses:
        complain(loss)
    return PARTLY if source.losses else DONE
