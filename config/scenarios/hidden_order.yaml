# A covered block cannot be identified, so the arm does not know whether B or C is under A.
# It follows a contingent plan: uncover, see which block it is, and take that branch.
start: [[B, C, A]]
goal: [[A, B, C]]
hidden: true
