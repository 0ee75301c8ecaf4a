# The Sussman anomaly, but C slips on its way to the table and lands on B, which forces a replan.
# The table ends beside A, so the way to a free spot leads over B.
start: [[A, C], [B]]
goal: on(A, B), on(B, C)
table: {x: [-0.7, 1.1], y: [-0.17, 1.0]}
poses:
  A: {position: [0.42, -0.08, 0.02], yaw: 0}
  B: {position: [0.428, 0, 0.02], yaw: 0}
faults:
  events:
    - {move: 1, do: drop, to: B}
