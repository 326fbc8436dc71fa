# A hazard that several frames have confirmed. This is not a certified fire alarm.

uint32 id                           # From 1; kept until it is cleared.
string label                        # fire, smoke, water, animal, or a class of your own model.
bool active                         # False: it has been cleared. It stays listed for five seconds more.
float64 score                       # At the last sighting, from 0 to 1.
float64[4] box                      # x1, y1, x2, y2 in pixels, at the last sighting.
builtin_interfaces/Time first_seen
builtin_interfaces/Time last_seen
bool has_position                   # False without depth; the position is then NaN.
geometry_msgs/Point position        # Metres: the surface that is seen in the middle of the box.
