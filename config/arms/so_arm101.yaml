# An SO-101 with the model of ros2_so_arm100, which renames the joints and moves the jaw's zero.
# Its wrist bends a little less: enough for three 22 mm cubes, or two of 30 mm.
extends: so101
joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_flex_joint, wrist_flex_joint, wrist_roll_joint]
gripper:
  joint: gripper_joint
  widths: [[0.0055, 0.002], [0.24, 0.02], [0.315, 0.025], [0.38, 0.03], [0.54, 0.04], [0.98, 0.068]]
ros:
  world_frame: world
