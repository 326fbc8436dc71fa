#!/usr/bin/env bash
# The peak memory of `substation inspect` on a bag, and on one ten times as long.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
peak='import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(f"peak {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000:.0f} MB")'
for frames in 60 600; do
  .venv/bin/substation simulate --out "$scratch/$frames" --frames $frames --seed 3
  .venv/bin/python -c "$peak" .venv/bin/substation inspect "$scratch/$frames" --out "$scratch/out$frames"
done
