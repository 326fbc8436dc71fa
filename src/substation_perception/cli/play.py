"""`substation play`."""

from argparse import Namespace

from ..io.bags.reader import Bag
from ..io.profiles import read_profile
from ..ros.player import Player, routes
from ..ros.session import ros_session
from .main import DONE, PARTLY, complain
from .options import topics_of


def run(options: Namespace) -> int:
    with Bag(options.bag) as bag:
        profile = read_profile(options.camera)
        names = routes(bag, profile, topics_of(options), profile.topics) if options.connect else None
        with ros_session(options.ros_arguments) as stop:
            player = Player(bag, names, options.clock, stop)
            try:
                player.wait_for(options.subscribers)
                player.play(options.rate)
                while options.loop and not stop.is_set():
                    player.play(options.rate)
                player.finish()
            finally:
                player.destroy_node()
        for loss in bag.losses:
            complain(loss)
        return PARTLY if bag.losses else DONE
