# mecheye_ros_interface. It publishes only when asked: call capture_color_image, and within five seconds
# capture_depth_map or capture_textured_point_cloud. Lengths are in millimetres, and it publishes no TF.
topics:
  color: /mechmind/color_image
  color_info: /mechmind/camera_info
  depth: /mechmind/depth_map
  depth_info: /mechmind/camera_info
  points: /mechmind/textured_point_cloud
stream:
  depth_scale: 0.001
  points_scale: 0.001
  max_skew: 5.0
  max_wait: 5.0
  silence_timeout: 0.0
  triggered: true
  extrinsics_in_camera_info: true
grounding:
  depth_scale_sigma: 0.001
  mount_sigma: 0.005  # The driver omits the colour camera's offset along the line of sight.
  settle_frames: 1
  target_lifetime: 15.0
alarms:
  confirm_frames: 2
