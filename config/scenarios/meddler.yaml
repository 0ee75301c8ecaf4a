# Someone covers the block that is needed next, and later knocks the new tower over.
start: [[A], [B], [C], [D], [E]]
goal: [[A, B, C, D]]
faults:
  events:
    - {move: 2, do: relocate, block: E, to: D}
    - {move: 4, do: topple, block: A}
