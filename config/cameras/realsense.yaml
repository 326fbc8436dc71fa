# realsense2_camera, rs_launch.py with its defaults: depth is neither aligned nor synchronised with colour.
topics:
  color: /camera/camera/color/image_raw
  color_info: /camera/camera/color/camera_info
  depth: /camera/camera/depth/image_rect_raw
  depth_info: /camera/camera/depth/camera_info
stream:
  max_skew: 0.035  # Half a frame at 15 Hz.
grounding:
  depth_scale_sigma: 0.008
