# One damaged section. Its measured points are those of wires/points whose `damage` field is 1 + its index.

string label             # break, burn, corrosion, stripped, or a class of your own model.
float64 score            # From 0 to 1.
uint32 wire_id           # 0: on no segmented wire.
float64[4] box           # x1, y1, x2, y2 in pixels of the colour image.
bool has_pose            # False without depth; the position and the extent are then NaN.
geometry_msgs/Pose pose  # Its middle, on the wire's axis. x runs along the wire, z away from the camera.
float64 extent           # Metres along the wire.
