from dataclasses import replace

import numpy as np
from scenes import code, rod, scene, span, tracked, world

from substation_perception import GroundingSettings
from substation_perception.core.geometry import rigid, rotation_about
from substation_perception.simulation.recording import camera_motion
from substation_perception.simulation.render import render
from substation_perception.simulation.world import Flaw
from substation_perception.wires.locator import Locator
from substation_perception.wires.search import Search

PLAIN, TWO = scene(span()), scene(span(-0.15), span(0.15))


def locator(**settings):
    return Locator(GroundingSettings(**settings))


def test_a_moving_camera_leaves_the_settled_target_still():
    following, still = locator(), world(span(-0.15), span(0.2, 1.4))
    poses = [(seconds, camera_motion(seconds)) for seconds in np.arange(0, 2, 0.1)]
    results = [tracked(following, render(still, pose), seconds, pose, sensor="stereo") for seconds, pose in poses]
    assert [result.target.settled for result in results] == [False] * 4 + [True] * 16
    positions = np.array([result.target.position for result in results[4:]])
    assert np.linalg.norm(positions - positions[0], axis=1).max() < 0.002
    assert {result.target.wire_id for result in results} == {results[0].target.wire_id}
    assert all({wire.id for wire in result.wires} == {1, 2} for result in results)


def test_axes_do_not_flip_when_the_camera_rolls_over():
    following, poses = (
        locator(),
        [rigid(rotation_about((0, 0, angle)), np.zeros(3)) for angle in np.arange(0, 3.3, 0.4)],
    )
    targets = [
        tracked(following, render(world(span()), pose), step / 10, pose).target for step, pose in enumerate(poses)
    ]
    assert min(target.direction @ targets[0].direction for target in targets) > 0.999


def test_a_swaying_wire_is_refused_until_it_rests():
    following = locator()
    codes = [code(tracked(following, scene(span(0.03 * np.sin(step))), step / 10)) for step in range(6)]
    assert codes == [None] + ["SWAYING"] * 5
    assert [code(tracked(following, PLAIN, 0.6 + step / 5)) for step in range(8)][-1] is None


def test_a_lost_target_is_refused_before_another_takes_its_place():
    following = locator()
    first = tracked(following, TWO, 0).target
    other = scene(span(0.15 if first.position[1] < 0 else -0.15))
    results = [tracked(following, other, seconds) for seconds in (0.1, 0.3, 0.7)]
    assert list(map(code, results)) == ["NO_WIRE", "NO_WIRE", None]
    assert results[-1].target.wire_id != first.wire_id


def test_an_obstacle_that_arrives_withdraws_the_target_at_once():
    following = locator()
    first = tracked(following, PLAIN, 0).target
    beside = first.position - 0.15 * first.approach + (0, 0.035, 0)
    blocked = scene(span(), rod(beside - (0.02, 0, 0), beside + (0.02, 0, 0), 0.008, "beam"))
    assert code(tracked(following, blocked, 0.1)) == "NO_CLEARANCE"
    assert np.linalg.norm(tracked(following, blocked, 0.7).target.position - first.position) > 0.04


def test_damage_seen_earlier_keeps_its_keep_out():
    following, burnt = locator(), scene(span(flaws=[Flaw("burn", 1.8, 0.06, 1)]))
    for step in range(3):
        tracked(following, burnt, step / 10)
    later = tracked(following, burnt, 60, damage=False)
    assert later.damage == ()
    assert np.linalg.norm(burnt.damage[0].section - later.target.position, axis=1).min() >= 0.15


def test_a_clock_that_jumps_back_starts_afresh():
    following = locator()
    for step in range(6):
        target = tracked(following, PLAIN, 5 + step / 10).target
    assert target.settled
    assert target.valid_until == 106.5
    again = tracked(following, scene(span(0.05)), 0)
    assert code(again) is None
    assert not again.target.settled


def searched(seen, **request):
    following = locator()
    search = Search(following.targeter.settings, **request)
    following.searches[search.targeter] = search.see
    for step in range(5):
        assert search.answer() is None
        tracked(following, seen, step / 10)
    return search.answer() or search.give_up()


def test_a_search_refuses_to_choose_between_wires():
    assert searched(PLAIN).target.settled
    assert code(searched(TWO)) == "AMBIGUOUS"
    assert searched(TWO, wire_id=2).target.wire_id == 2
    assert searched(TWO, region=((-1, 0.05, 0), (1, 1, 2))).target.position[1] > 0.05
    assert code(searched(TWO, wire_id=9)) == "NO_WIRE"
    assert code(searched(PLAIN, max_sigma=0.001)) == "TOO_UNCERTAIN"


def test_wires_without_depth_keep_their_ids_too():
    following, flat = locator(), replace(TWO, depth=np.full_like(TWO.depth, 3))
    first, second = (tracked(following, flat, seconds).wires for seconds in (0, 0.1))
    assert [(wire.id, len(wire.region.pixels)) for wire in first] == [(w.id, len(w.region.pixels)) for w in second]
