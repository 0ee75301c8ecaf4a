<?xml version="1.0"?>
<!-- A six-joint arm with 0.82 m of reach. Its wrist pitches, tilts and rolls, in that order, so it
     has no singularity while the hand points down. It is grey so that only blocks have a hue. -->
<robot name="blocks_arm">
  <material name="shell"><color rgba="0.93 0.93 0.93 1"/></material>
  <material name="graphite"><color rgba="0.2 0.2 0.2 1"/></material>
  <material name="steel"><color rgba="0.62 0.62 0.62 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.008"/>
      <geometry><cylinder radius="0.09" length="0.016"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.061"/>
      <geometry><cylinder radius="0.068" length="0.09"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.113"/>
      <geometry><cylinder radius="0.07" length="0.014"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.07" length="0.12"/></geometry>
    </collision>
  </link>

  <joint name="base_yaw" type="revolute">
    <parent link="base_link"/>
    <child link="turret"/>
    <origin xyz="0 0 0.12"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.3" upper="3.3" effort="200" velocity="2.2"/>
  </joint>

  <link name="turret">
    <inertial>
      <origin xyz="0 0 0.08"/>
      <mass value="3.0"/>
      <inertia ixx="0.012" iyy="0.012" izz="0.006" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.065"/>
      <geometry><cylinder radius="0.06" length="0.13"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.13" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.062" length="0.13"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.13" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.048" length="0.142"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.13" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.018" length="0.148"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.097"/>
      <geometry><cylinder radius="0.074" length="0.19"/></geometry>
    </collision>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.13"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="1.9" effort="200" velocity="2.2"/>
  </joint>

  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.2"/>
      <mass value="2.5"/>
      <inertia ixx="0.04" iyy="0.04" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.08"/>
      <geometry><cylinder radius="0.044" length="0.05"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.21"/>
      <geometry><cylinder radius="0.04" length="0.42"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.42" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.05" length="0.1"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.42" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.038" length="0.112"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.42" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.014" length="0.118"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.21"/>
      <geometry><cylinder radius="0.044" length="0.42"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.42" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.05" length="0.118"/></geometry>
    </collision>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.42"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="2.85" effort="120" velocity="2.2"/>
  </joint>

  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.18"/>
      <mass value="1.4"/>
      <inertia ixx="0.02" iyy="0.02" izz="0.0007" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.065"/>
      <geometry><cylinder radius="0.034" length="0.04"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.12"/>
      <geometry><cylinder radius="0.03" length="0.2"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.22"/>
      <geometry><cylinder radius="0.031" length="0.012"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.31"/>
      <geometry><cylinder radius="0.025" length="0.18"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.4" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.032" length="0.06"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.4" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.024" length="0.068"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.2"/>
      <geometry><cylinder radius="0.031" length="0.4"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.4" rpy="1.5707963 0 0"/>
      <geometry><cylinder radius="0.032" length="0.068"/></geometry>
    </collision>
  </link>

  <joint name="wrist_pitch" type="revolute">
    <parent link="forearm"/>
    <child link="wrist"/>
    <origin xyz="0 0 0.4"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.2" upper="2.2" effort="40" velocity="2.6"/>
  </joint>

  <link name="wrist">
    <inertial>
      <origin xyz="0 0 0.04"/>
      <mass value="0.45"/>
      <inertia ixx="0.0005" iyy="0.0005" izz="0.0002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.0375"/>
      <geometry><cylinder radius="0.023" length="0.075"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.075" rpy="0 1.5707963 0"/>
      <geometry><cylinder radius="0.028" length="0.052"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.075" rpy="0 1.5707963 0"/>
      <geometry><cylinder radius="0.021" length="0.06"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.0515"/>
      <geometry><cylinder radius="0.031" length="0.103"/></geometry>
    </collision>
  </link>

  <joint name="wrist_tilt" type="revolute">
    <parent link="wrist"/>
    <child link="flange"/>
    <origin xyz="0 0 0.075"/>
    <axis xyz="1 0 0"/>
    <limit lower="-1.5" upper="1.5" effort="40" velocity="2.6"/>
  </joint>

  <link name="flange">
    <inertial>
      <origin xyz="0 0 0.035"/>
      <mass value="0.3"/>
      <inertia ixx="0.0002" iyy="0.0002" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.0275"/>
      <geometry><cylinder radius="0.022" length="0.055"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.024" length="0.01"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.0325"/>
      <geometry><cylinder radius="0.024" length="0.065"/></geometry>
    </collision>
  </link>

  <joint name="wrist_roll" type="revolute">
    <parent link="flange"/>
    <child link="hand"/>
    <origin xyz="0 0 0.065"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.3" upper="3.3" effort="40" velocity="2.6"/>
  </joint>

  <link name="hand">
    <inertial>
      <origin xyz="0 0 0.025"/>
      <mass value="0.35"/>
      <inertia ixx="0.0003" iyy="0.0003" izz="0.0003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.022" length="0.02"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.031"/>
      <geometry><box size="0.03 0.094 0.022"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.045"/>
      <geometry><box size="0.02 0.094 0.006"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.024"/>
      <geometry><box size="0.03 0.094 0.048"/></geometry>
    </collision>
  </link>

  <joint name="finger" type="prismatic">
    <parent link="hand"/>
    <child link="left_finger"/>
    <origin xyz="0 0 0.048"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="20" velocity="0.05"/>
  </joint>

  <link name="left_finger">
    <inertial>
      <origin xyz="0 0 0.035"/>
      <mass value="0.1"/>
      <inertia ixx="3e-05" iyy="3e-05" izz="2e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0.003 0.025"/>
      <geometry><box size="0.016 0.006 0.05"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0.003 0.061"/>
      <geometry><box size="0.016 0.006 0.022"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0.003 0.036"/>
      <geometry><box size="0.016 0.006 0.072"/></geometry>
    </collision>
  </link>

  <joint name="finger_mirror" type="prismatic">
    <parent link="hand"/>
    <child link="right_finger"/>
    <origin xyz="0 0 0.048"/>
    <axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.04" effort="20" velocity="0.05"/>
    <mimic joint="finger"/>
  </joint>

  <link name="right_finger">
    <inertial>
      <origin xyz="0 0 0.035"/>
      <mass value="0.1"/>
      <inertia ixx="3e-05" iyy="3e-05" izz="2e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.003 0.025"/>
      <geometry><box size="0.016 0.006 0.05"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 -0.003 0.061"/>
      <geometry><box size="0.016 0.006 0.022"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 -0.003 0.036"/>
      <geometry><box size="0.016 0.006 0.072"/></geometry>
    </collision>
  </link>

  <joint name="tool_mount" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0 0 0.11"/>
  </joint>

  <link name="tool">
    <inertial>
      <mass value="0"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
</robot>
