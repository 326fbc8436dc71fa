import pytest
from rig import Rig

from substation_perception.ros.processes import isolate
from substation_perception.ros.session import ros_session


@pytest.fixture(scope="module")
def ros():
    isolate()
    with ros_session([]):
        yield


@pytest.fixture
def rig(ros):
    with Rig() as made:
        yield made
