# zed_wrapper 5.1 or later, zed_camera.launch.py with its defaults: depth is aligned with the left image.
topics:
  color: /zed/zed_node/rgb/color/rect/image
  color_info: /zed/zed_node/rgb/color/rect/camera_info
  depth: /zed/zed_node/depth/depth_registered
  depth_info: /zed/zed_node/depth/camera_info
grounding:
  depth_scale_sigma: 0.008
