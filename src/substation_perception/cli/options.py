"""From the options that several subcommands share to the objects they stand for."""

from argparse import Namespace
from typing import Any

from ..io.profiles import Profile, Topics, read_profile
from ..pipeline import TASKS, Inspector


def profile_of(options: Namespace) -> Profile:
    profile = read_profile(options.camera, options.settings)
    if options.fixed_frame is None:
        return profile
    return profile.model_copy(update={"stream": profile.stream.changed(fixed_frame=options.fixed_frame)})


def topics_of(options: Namespace) -> Topics:
    return Topics(color=options.color_topic, depth=options.depth_topic, points=options.points_topic)


def model_options(options: Namespace) -> dict[str, Any]:
    return {
        name: getattr(options, name) for name in ("wire_model", "hazard_model", "lux_calibration", "threads", "device")
    }


def inspector_of(options: Namespace, profile: Profile, min_score: float | None) -> Inspector:
    tasks = TASKS if options.tasks is None else options.tasks
    return Inspector(
        tasks, settings=profile.grounding, alarm_settings=profile.alarms, min_score=min_score, **model_options(options)
    )
