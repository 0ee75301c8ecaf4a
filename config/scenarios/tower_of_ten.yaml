# Ten blocks in four piles become one tower.
start: [[C, H, A], [F, J], [B, E, I], [G, D]]
goal: [[A, B, C, D, E, F, G, H, I, J]]
