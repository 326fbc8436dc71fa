# Builds the stand-in named by -DNAME=, from a scratch folder that scripts/setup fills.
cmake_minimum_required(VERSION 3.16)
project(${NAME})

set(dependencies geometry_msgs rcl_interfaces std_msgs)
foreach(package ament_cmake rosidl_default_generators ${dependencies})
  find_package(${package} REQUIRED)
endforeach()
file(GLOB definitions RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${NAME} ${definitions} DEPENDENCIES ${dependencies})
ament_package()
