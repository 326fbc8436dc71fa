import os

os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", OPENBLAS_NUM_THREADS="1", OPENCV_LOG_LEVEL="SILENT")

import pytest
from hypothesis import HealthCheck, settings

from substation_perception import Inspector
from substation_perception.cli.main import main
from substation_perception.simulation.recording import write_recording
from substation_perception.simulation.world import default_camera

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def inspector():
    return Inspector()


@pytest.fixture(scope="session")
def bag(tmp_path_factory):
    """Eight frames of one damaged wire, from a camera that moves in `map`."""
    path = tmp_path_factory.mktemp("recordings") / "walk"
    write_recording(path, default_camera(), seed=3, frames=8, moving=True)
    return path


@pytest.fixture
def substation(capsys):
    """Runs the command, and returns its exit status and the lines on stderr."""

    def run(*arguments):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        return status, capsys.readouterr().err.splitlines()

    return run
