# Every random fault at once. Each seed gives another episode.
start: [[A, D, F], [C, B], [E]]
goal: [[A, B, C], [D, E, F]]
faults:
  drop: 0.1
  miss: 0.1
  misplace: 0.1
  disturb: 0.1
  noise: 0.002
  dropout: 0.05
