"""The blocks world: its three actions, its goals and its own solvers."""
