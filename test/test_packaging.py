import json
import os
import subprocess
import sys
import zipfile

import pytest
from scenes import ROOT

from substation_perception.core.resources import shipped_model


@pytest.mark.parametrize("task", ["wires", "hazards"])
def test_a_shipped_model_is_small_and_credits_its_data(task):
    assert sum(path.stat().st_size for path in shipped_model(task).iterdir()) < 15e6
    assert "## Credits" in (shipped_model(task) / "README.md").read_text()


def test_a_wheel_runs_outside_the_checkout_with_its_own_models(bag, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    program = (
        "import sys; from substation_perception.core.resources import share_folder; print(share_folder());"
        "from substation_perception.cli.main import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", program, "inspect", bag, "--out", "out", "--record", "--no-clouds"]
    printed = subprocess.check_output(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}, text=True
    )
    assert printed.startswith(str(tmp_path / "site"))
    assert json.loads((tmp_path / "out" / "results.jsonl").read_text().splitlines()[0])["target"]


def test_the_benchmark_runs_without_a_peer(tmp_path, substation):
    assert (
        substation("benchmark", "--frames", 1, "--sizes", "320x240", "--cases", "cloud", "--json", tmp_path / "b.json")[
            0
        ]
        == 0
    )
    assert "frame to pose" in json.loads((tmp_path / "b.json").read_text())["cases"]["320x240 cloud"]["times"]
