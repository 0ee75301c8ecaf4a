# The Sussman anomaly, but C slips on its way to the table and lands on B, which forces a replan.
# B stands between A and the nearest free spot, so C is carried over it.
start: [[A, C], [B]]
goal: on(A, B), on(B, C)
poses:
  A: {position: [0.25, 0, 0.02]}
  B: {position: [0.305, 0, 0.02]}
faults:
  events:
    - {move: 1, do: drop, to: B}
