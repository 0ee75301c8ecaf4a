# A third of all carries end in a drop. The arm follows the policy with the fewest expected moves,
# which has an answer for every arrangement, so it never searches again.
start: [[A, B, C], [D, E]]
goal: [[C, E, A, D, B]]
planner: mdp
faults:
  drop: 0.35
