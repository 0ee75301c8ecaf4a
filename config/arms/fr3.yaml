# A Franka Research 3 with the Franka Hand, on franka_ros2.
version: 1
urdf: robot_description
joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
velocity: [2, 1, 1.5, 1.25, 3, 1.5, 3]
acceleration: [3.75, 1.875, 2.5, 3.125, 3.75, 5, 5]
home: [0, -0.6, 0, -2.0, 0, 1.4, 0.785398]
tool: {link: fr3_hand_tcp}
gripper:
  joint: fr3_finger_joint1
  # The driver refuses a width beyond the one that homing measured.
  widths: [[0, 0], [0.039, 0.078]]
  # It takes any closing for a grasp, which fails unless it ends within 5 mm of the goal.
  narrow: false
  squeeze: 0.003
region: {radius: [0.34, 0.62], best: 0.48, angle: [-1.7, 1.7], gap: 0.1, keep_out: 0.16}
ros:
  world_frame: base
  # The merged joint_states goes on repeating a source that has died.
  joint_states: [franka/joint_states, franka_gripper/joint_states]
  arm: fr3_arm_controller/joint_trajectory
  gripper: {action: franka_gripper/gripper_action}
