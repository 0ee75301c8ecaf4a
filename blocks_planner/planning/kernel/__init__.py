"""Search and heuristics on packed states, compiled by Cython.

Each ``.pxd`` declares the C fields and signatures of the ``.py`` beside it. Nothing here needs the
interpreter's lock while it searches. ``planning.planners`` is the plain Python way in.
"""
