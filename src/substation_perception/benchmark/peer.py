"""Times Ultralytics on request. Runs in the peer's own environment, and imports nothing of the product.

Its networks are built from their descriptions, so nothing is downloaded. Untrained, they detect nothing and skip
the decoding of masks, which favours the peer.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any


def calibration_set(bgr: Any) -> str:
    """The INT8 export needs a dataset, and would otherwise download one."""
    import cv2

    folder = Path("calibration").absolute()
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(folder / "images" / "0.png"), bgr)
    (folder / "labels" / "0.txt").write_text("0 0.1 0.1 0.5 0.1 0.5 0.5\n")
    (folder / "data.yaml").write_text(json.dumps({"path": str(folder), "train": "images", "val": "images", "nc": 80}))
    return str(folder / "data.yaml")


def main() -> None:
    os.environ["NNCF_CI"] = "1"  # Its telemetry's switch.
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=".")
    modules: dict[str, Any] = sys.modules
    modules["openvino_telemetry"] = None
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    import numpy as np
    import torch
    import ultralytics

    ultralytics.settings.update({"sync": False})
    models: dict[tuple[Any, ...], Any] = {}
    for line in sys.stdin:
        request = json.loads(line)
        bgr, device = np.load(request["frame"])[..., ::-1].copy(), request["device"]
        # The export gets the same rectangle that PyTorch's `predict` pads the image to.
        shape = [int(np.ceil(side * 640 / max(bgr.shape) / 32)) * 32 for side in bgr.shape[:2]]
        key = (request["model"], request["runtime"], *shape)
        if key not in models:
            model = ultralytics.YOLO(f"{request['model']}.yaml")
            if request["runtime"].startswith("OpenVINO"):
                int8 = {"int8": True, "data": calibration_set(bgr)} if request["runtime"].endswith("INT8") else {}
                model = ultralytics.YOLO(model.export(format="openvino", imgsz=shape, **int8), task=model.task)
            models[key] = model
        torch.set_num_threads(request["threads"])
        start = time.perf_counter()
        models[key].predict(bgr, imgsz=shape, device=device, verbose=False)
        print(json.dumps({"seconds": time.perf_counter() - start, "version": ultralytics.__version__}), file=answers)


if __name__ == "__main__":
    main()
