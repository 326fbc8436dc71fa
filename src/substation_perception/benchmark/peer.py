"""Times Ultralytics on request. Runs in the peer's own environment, and imports nothing of the product.

Its networks are built from their descriptions, so nothing is downloaded. Untrained, they detect nothing and skip
the decoding of masks, which favours the peer.
"""

import json
import os
import sys
import time
from typing import Any


def main() -> None:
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
            if request["runtime"] == "OpenVINO":
                model = ultralytics.YOLO(model.export(format="openvino", imgsz=shape), task=model.task)
            models[key] = model
        torch.set_num_threads(request["threads"])
        start = time.perf_counter()
        models[key].predict(bgr, imgsz=shape, device=device, verbose=False)
        print(json.dumps({"seconds": time.perf_counter() - start, "version": ultralytics.__version__}), file=answers)


if __name__ == "__main__":
    main()
