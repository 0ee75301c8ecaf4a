# The Sussman anomaly, but C slips on its way to the table and lands on B, which forces a replan.
start: [[A, C], [B]]
goal: on(A, B), on(B, C)
faults:
  events:
    - {move: 1, do: drop, to: B}
