"""Pictures of a planner's work, drawn without a display."""
