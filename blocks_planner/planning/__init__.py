"""Planning for any domain: STRIPS types, PDDL, search, heuristics and validation."""
