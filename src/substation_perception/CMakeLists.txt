cmake_minimum_required(VERSION 3.16)
project(substation_perception NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

get_filename_component(repository "${CMAKE_CURRENT_SOURCE_DIR}" REALPATH)
get_filename_component(repository "${repository}/../.." ABSOLUTE)
set(share share/${PROJECT_NAME})

ament_python_install_package(${PROJECT_NAME} PACKAGE_DIR ${CMAKE_CURRENT_SOURCE_DIR})
install(PROGRAMS bin/hazard_detector bin/substation bin/wire_inspector DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS bin/substation DESTINATION bin)
install(DIRECTORY ${repository}/config ${repository}/launch ${repository}/models DESTINATION ${share})
# `substation inspect --record` writes these definitions into its bags.
install(DIRECTORY ${repository}/src/substation_msgs/msg DESTINATION ${share}/src/substation_msgs)
install(DIRECTORY ${repository}/interfaces/vision_msgs/msg DESTINATION ${share}/interfaces/vision_msgs)

ament_package()
