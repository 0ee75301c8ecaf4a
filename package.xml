<?xml version="1.0"?>
<package format="3">
  <name>blocks_planner</name>
  <version>0.1.0</version>
  <description>A robot arm that plans block towers, builds them and recovers from faults.</description>
  <maintainer email="maintainers@example.org">blocks_planner maintainers</maintainer>
  <license>Apache-2.0</license>

  <build_depend>cython3</build_depend>
  <build_depend>python3-dev</build_depend>

  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pybullet-pip</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-toppra-pip</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
