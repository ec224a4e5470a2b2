# Stand-ins for the message packages of MAVROS, Nav2 and TF, with only the fields that we use.
# They cannot talk to the real programs, so they are installed apart, where only the tests look.
cmake_minimum_required(VERSION 3.20)
project(stand_in_messages)

set(BUILD_TESTING OFF)
set(CMAKE_INSTALL_RPATH "${CMAKE_INSTALL_PREFIX}/lib")
set(WHEEL_FIXES ${CMAKE_CURRENT_SOURCE_DIR}/../../cmake/ros_wheels.cmake)

foreach(NAME geographic_msgs mavros_msgs nav2_msgs tf2_msgs)
  set(DEFINITIONS ${CMAKE_CURRENT_SOURCE_DIR}/${NAME})
  configure_file(package.cmake.in ${NAME}/CMakeLists.txt @ONLY)
  configure_file(package.xml.in ${NAME}/package.xml @ONLY)
  add_subdirectory(${CMAKE_CURRENT_BINARY_DIR}/${NAME} ${NAME}/build)
endforeach()
