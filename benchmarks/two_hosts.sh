#!/usr/bin/env bash
# A bag player and the nodes on two hosts that share only a cable: two network namespaces joined by a veth pair,
# each with shared memory of its own. Needs root, iproute2 and scripts/setup. Exits 0 if a target comes back.
set -euo pipefail
cd "$(dirname "$0")/.."
bin=$PWD/.venv/bin scratch=$(mktemp -d) camera=camera$$ robot=robot$$ started=()
finish() {
  kill "${started[@]}" 2>/dev/null || true
  wait
  ip netns delete "$camera"
  ip netns delete "$robot"
  rm -rf "$scratch"
}
trap finish EXIT

ip netns add "$camera"
ip netns add "$robot"
ip -n "$camera" link add cable type veth peer name cable netns "$robot"
declare -A address=([$camera]=192.0.2.1 [$robot]=192.0.2.2)
for host in "$camera" "$robot"; do
  ip -n "$host" address add "${address[$host]}/30" dev cable
  ip -n "$host" link set cable up
  ip -n "$host" link set lo up
done

# on HOST PEER COMMAND...: replaces the calling subshell.
on() {
  # shellcheck disable=SC2016
  exec ip netns exec "$1" unshare --mount --ipc sh -c 'mount -t tmpfs none /dev/shm && exec "$@"' - \
    env ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_STATIC_PEERS="${address[$2]}" "${@:3}"
}

"$bin/substation" simulate --out "$scratch/bag" --frames 50 --seed 3
names=(--ros-args -r __ns:=/substation)
for node in wire_inspector hazard_detector; do
  on "$robot" "$camera" "$bin/$node" "${names[@]}" &
  started+=($!)
done
on "$camera" "$robot" "$bin/substation" play "$scratch/bag" --connect --loop --subscribers 2 "${names[@]}" &
started+=($!)
sleep 8
(on "$camera" "$robot" "$bin/python" examples/find_target.py)
(on "$camera" "$robot" "$bin/python" - <<'PYTHON'
import time
from substation_perception.ros.processes import Listener
from substation_perception.ros.replay import TYPES
from substation_perception.ros.session import ros_session

heard = {"grounding/pose": [], "hazards": []}
with ros_session([]), Listener("/substation") as listener:
    for topic, messages in heard.items():
        listener.listen(topic, TYPES[topic], messages.append)
    time.sleep(3)
    before = {topic: len(messages) for topic, messages in heard.items()}
    time.sleep(10)
rates = {topic: (len(messages) - before[topic]) / 10 for topic, messages in heard.items()}
print("Results in a second, of 10 images:", rates)
raise SystemExit(not all(rates.values()))
PYTHON
)
