# One wire. Lengths are metres, in the frame of the enclosing message.

string BARE=bare
string INSULATED=insulated
string UNKNOWN=unknown

uint32 id                         # From 1; stable while the wire stays in view.
float64 score                     # From 0 to 1.
string surface                    # How it looks. This says nothing about whether it is live.
geometry_msgs/Point[] centerline  # Ordered points on the axis. Empty without depth.
float64 radius                    # NaN without depth.
