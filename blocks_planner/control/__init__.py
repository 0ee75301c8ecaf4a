"""The messages, and the planner, monitor and executor as state machines without I/O."""
