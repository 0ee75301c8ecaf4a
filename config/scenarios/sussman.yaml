# The Sussman anomaly: reaching either goal atom first means undoing it for the other.
start: [[A, C], [B]]
goal: on(A, B), on(B, C)
