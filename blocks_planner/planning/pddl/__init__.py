"""PDDL: reading domains, problems and plans, grounding, and checking plans on the schemas."""
