"""The nodes' entry points. They import late, so that a signal during the imports ends the process quietly too."""

import os
import signal
from importlib import import_module


def _run(module: str, name: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The matrices are small, and idle BLAS threads would spin on the networks' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    from .spin import run_node

    return run_node(getattr(import_module(module, __package__), name))


def wire_inspector() -> int:
    return _run(".wire_node", "WireInspector")


def hazard_detector() -> int:
    return _run(".hazard_node", "HazardDetector")
