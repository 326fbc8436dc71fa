# orbbec_camera, gemini_330_series.launch.py with its defaults: depth is not aligned with colour.
topics:
  color: /camera/color/image_raw
  color_info: /camera/color/camera_info
  depth: /camera/depth/image_raw
  depth_info: /camera/depth/camera_info
grounding:
  depth_scale_sigma: 0.008
