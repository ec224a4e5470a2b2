cmake_minimum_required(VERSION 3.20)
project(aas_ros)

option(BUILT_BY_PIP "pip installs the Python source and the aas command itself" OFF)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)
include(cmake/ros_wheels.cmake)

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# Install a script called NAME that runs `python -m PROGRAM`.
function(install_program NAME PROGRAM DESTINATION)
  configure_file(cmake/run.sh.in programs/${NAME} @ONLY  # executable already here, for --symlink-install
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/programs/${NAME} DESTINATION ${DESTINATION})
endfunction()

if(BUILT_BY_PIP)
  set(FALLBACK_PYTHON python3)  # pip's build environment is gone by the time a node runs
else()
  set(FALLBACK_PYTHON ${Python3_EXECUTABLE})
  # rosidl has already called ament_python_install_package under this name, so add the source to its folder.
  ament_get_python_install_dir(python_dir)
  install(DIRECTORY aas_ros/ DESTINATION ${python_dir}/aas_ros PATTERN __pycache__ EXCLUDE)
  # rosidl also installs an empty __init__.py there: before ours up to Kilted, and after it from Lyrical on.
  configure_file(aas_ros/__init__.py rosidl_generator_py/aas_ros/__init__.py COPYONLY)
  install_program(aas aas_ros.cli bin)
endif()

foreach(node area_search_node shore_node sim_sensor_node sim_boat_node)
  install_program(${node} "aas_ros.ros ${node}" lib/${PROJECT_NAME})
endforeach()
install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
