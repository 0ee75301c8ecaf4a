"""Lab 4: from noisy poses to atoms. README.md is the handout."""

from blocks_planner.teaching.kit import Pose, State, clear, on, ontable


def atoms(poses: dict[str, Pose], size: float) -> State:
    """The ``on``, ``ontable`` and ``clear`` atoms of cubes of edge ``size`` at ``poses``."""
    raise NotImplementedError


def estimate(frames: list[dict[str, Pose]]) -> dict[str, Pose]:
    """One pose for each block, from several frames of a scene in which nothing moves."""
    raise NotImplementedError


if __name__ == "__main__":  # yours to experiment with: python grounding.py
    seen = {"A": Pose((0.401, 0.099, 0.022)), "B": Pose((0.407, 0.102, 0.058))}
    print("found   ", *sorted(atoms(seen, 0.04)))
    print("expected", clear("B"), on("B", "A"), ontable("A"))
