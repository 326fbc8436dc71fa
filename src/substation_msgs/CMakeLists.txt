cmake_minimum_required(VERSION 3.16)
project(substation_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/FindGroundingTarget.action
  msg/Damage.msg
  msg/GroundingTarget.msg
  msg/GroundingTargetArray.msg
  msg/HazardAlarm.msg
  msg/HazardAlarmArray.msg
  msg/Wire.msg
  msg/WireArray.msg
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
