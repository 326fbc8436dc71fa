# No active alarm means "no hazard seen" only while camera_state is SEEING. In any other state alarms are held.

string SEEING=SEEING
string BLIND=BLIND    # Covered, black or saturated.
string FROZEN=FROZEN  # It repeats one image.
string SILENT=SILENT  # No usable image arrives, or the node is not active.

std_msgs/Header header
string camera_state
string camera_detail  # A sentence for people; empty while SEEING.
HazardAlarm[] alarms
