"""From a move to joint trajectories: arms, grasps, free spots, paths and timing."""
