# A Universal Robots UR5e with a Robotiq 2F-85, on ur_robot_driver and ros2_robotiq_gripper.
version: 1
urdf: robot_description
joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
velocity: [2, 2, 2, 3, 3, 3]
acceleration: [5, 5, 5, 8, 8, 8]
home: [0, -1.85, 1.6, -1.320796, -1.570796, 0]
# Behind an 11 mm coupling, the pads reach 12 mm past this point when they hold a 40 mm block.
tool: {link: tool0, position: [0, 0, 0.16], rpy: [0, 0, 1.570796]}
gripper:
  joint: robotiq_85_left_knuckle_joint
  widths: [[0.7929, 0.001], [0.6, 0.023], [0.45, 0.0398], [0.4, 0.0454], [0.2, 0.0662], [0, 0.085]]
  # The pads advance as they close, and drag a block into the table if they are quick.
  # Humble's action carries no speed, so there set the driver's to match.
  speed: 0.02
region: {radius: [0.4, 0.7], best: 0.55, angle: [-1.5, 1.5], gap: 0.1, keep_out: 0.25}
ros:
  arm: scaled_joint_trajectory_controller/joint_trajectory
  gripper: {action: robotiq_gripper_controller/gripper_cmd}
  # The driver takes metres a second between the pads, though the joint turns.
  gripper_speed: width
