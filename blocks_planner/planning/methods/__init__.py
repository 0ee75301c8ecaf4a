"""Planning beyond forward search: backward, graph, SAT, plan-space, HTN, uncertainty, time."""
