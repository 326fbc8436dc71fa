"""`scripts/demo`: a simulated inspection through the real nodes."""

import itertools
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ..core.errors import PerceptionError
from ..evaluation.pose import pose_error
from ..evaluation.truth import open_labelled
from ..io.bags.names import IMAGE
from ..io.bags.reader import Bag
from ..io.images import write_image
from ..io.messages import Message, decode_color, stamp_ns
from ..io.profiles import Profile, Topics
from ..io.views import ALARMS_TOPIC
from ..simulation.recording import write_recording
from ..simulation.world import default_camera
from .player import Player, routes
from .processes import Listener, isolate, node_process, wait_until
from .replay import START_SECONDS, TYPES, read_target
from .session import ros_session

SEED = 2027


def run(out: Path) -> None:
    targets: list[Message] = []
    overlays: dict[int, Message] = {}
    alarms: list[Message] = []
    namespace = isolate()
    with ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "scene"
        print("Simulating a damaged conductor in front of a stereo camera ...")
        write_recording(path, default_camera(), SEED)
        with open_labelled(path, "", None, Profile(), Topics()) as source:
            axes = next(source.frames)[1].axes or []

        print("Starting wire_inspector and hazard_detector, and replaying the scene ...")
        stop = stack.enter_context(ros_session(["--ros-args", "-r", f"__ns:={namespace}"]))
        nodes = [
            stack.enter_context(node_process(task, namespace, {"use_sim_time": True})) for task in ("wires", "hazards")
        ]
        listener = stack.enter_context(Listener(namespace))
        listener.listen("grounding/target", TYPES["grounding/target"], targets.append)
        listener.listen("wires/overlay", IMAGE, lambda message: overlays.setdefault(stamp_ns(message), message))
        listener.listen(ALARMS_TOPIC, TYPES[ALARMS_TOPIC], alarms.append)
        bag = stack.enter_context(Bag(path))
        player = Player(bag, routes(bag, Profile(), Topics(), Topics()), clock=True, stop=stop)
        stack.callback(player.destroy_node)
        wait_until(
            lambda: listener.count_subscribers("color/image") == len(nodes), "the nodes", START_SECONDS, nodes, stop
        )
        player.wait_for(len(nodes))
        player.play(1.0)
        wait_until(lambda: overlays, "an overlay", START_SECONDS, nodes, stop)

    answers = [message for message in targets if message.valid and stamp_ns(message) in overlays]
    target = read_target(answers[-1]) if answers else None
    if target is None:
        raise PerceptionError(
            f"there was no target: {targets[-1].refusal_message if targets else 'nothing was published'}"
        )
    error = pose_error(target.position, target.direction, axes)
    write_image(out, decode_color(overlays[stamp_ns(answers[-1])]))
    seen = [message for message in alarms if message.camera_state == "SEEING"]
    active = [alarm.label for message in seen[-1:] for alarm in message.alarms if alarm.active]
    print(f"Target on wire {target.wire_id} ({target.diameter * 1000:.1f} mm thick), in {answers[-1].header.frame_id}:")
    print(f"  position     {np.round(target.position, 4).tolist()} m")
    print(f"  orientation  {np.round(target.orientation, 4).tolist()} (x, y, z, w)")
    print(f"  sigma        {target.sigma * 1000:.1f} mm, a real camera's calibration uncertainty included")
    print(f"  error        {error.distance * 1000:.1f} mm and {error.angle:.2f} degrees from the true axis")
    print(f"Hazard alarms after {len(seen)} frames: {', '.join(active) or 'none'}")
    print(f"Overlay: {out}")


def main() -> int:
    names = (Path("runs") / f"demo{f'-{number}' if number > 1 else ''}.png" for number in itertools.count(1))
    try:
        run(next(path for path in names if not path.exists()))
    except (PerceptionError, KeyboardInterrupt) as error:
        print(f"demo: {str(error) or 'interrupted'}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
