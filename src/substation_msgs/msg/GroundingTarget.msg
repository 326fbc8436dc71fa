# Where to hook the grounding rod, or why not. Lengths are metres, in header.frame_id.
# A target is a place that a clamp can reach. It never says that a conductor is dead, earthed or safe.

string NO_WIRE=NO_WIRE
string NO_DEPTH=NO_DEPTH
string NO_CALIBRATION=NO_CALIBRATION
string NO_TRANSFORM=NO_TRANSFORM
string TOO_THIN=TOO_THIN
string TOO_THICK=TOO_THICK
string OUT_OF_RANGE=OUT_OF_RANGE
string NO_CLEARANCE=NO_CLEARANCE
string ONLY_DAMAGED=ONLY_DAMAGED
string ONLY_INSULATED=ONLY_INSULATED
string NO_DAMAGE=NO_DAMAGE
string SWAYING=SWAYING
string TOO_UNCERTAIN=TOO_UNCERTAIN
string CANNOT_SEE=CANNOT_SEE
string STALE_INPUT=STALE_INPUT
string AMBIGUOUS=AMBIGUOUS

std_msgs/Header header               # The image's stamp; the node's time if there was no image.

bool valid                           # False: only the refusal is set, and the positions are NaN.
string refusal_code                  # One of the constants above; empty while valid.
string refusal_message               # A sentence for people.

bool settled                         # It has held still over settle_frames frames.
builtin_interfaces/Time valid_until  # Do not use it after this time, on the clock of the image's stamp.
uint32 wire_id
geometry_msgs/Pose pose              # On the wire's axis. x runs along the wire; z is the rod's travel.
float64[36] covariance               # Row-major: x, y, z, then rotations about the frame's x, y, z (radians).
float64 sigma                        # One standard deviation across the wire, in its worst direction.
geometry_msgs/Pose pre_approach      # Where the straight approach starts.
geometry_msgs/Vector3 approach       # Unit vector from pre_approach to pose.
float64 diameter
float64 clearance                    # From the approach's centre line to the nearest obstacle, up to 0.05 past clamp_radius.
float64 unmeasured_share             # Share of the clamp's space and approach that the camera did not see through.
