"""Explanations of the planner's work, and the labs with their checkers."""
