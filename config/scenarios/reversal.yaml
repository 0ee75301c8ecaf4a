# A tower of five is turned upside down.
start: [[A, B, C, D, E]]
goal: [[E, D, C, B, A]]
