# Two towers of three become one of six, in six moves.
start: [[A, B, C], [D, E, F]]
goal: on(E, F), on(D, E), on(C, D), on(B, C), on(A, B)
