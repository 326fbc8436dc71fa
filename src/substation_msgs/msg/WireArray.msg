std_msgs/Header header  # The image's stamp; the fixed frame, or else the colour camera's optical frame.
Wire[] wires
Damage[] damage
