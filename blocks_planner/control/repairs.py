"""Domains assume tidy towers. These rules say what to put right when they are not."""

from collections.abc import Collection, Iterable

from blocks_planner.control.messages import SkillCall
from blocks_planner.domains.motions import Motion
from blocks_planner.perception.scene import Scene, offset

OFF_CENTRE, LEANING = 0.2, 0.3
"""How far, in widths, a block that is built on may be from the one below and from the foot."""


def set_aside(block: str, why: str) -> SkillCall:
    """The call that takes ``block`` to a free spot."""
    return SkillCall("move", block, None, f"set {block} aside: {why}")


def untangle(scene: Scene, blocks: Iterable[str], tidy: Collection[str]) -> SkillCall | None:
    """The next block to take off a heap, until all of ``blocks`` are ``tidy``."""
    for block in blocks:
        if block not in tidy:
            heap = scene.heap(block)
            tops = (name for name in heap if not scene.above(name))
            top = max(tops, key=lambda name: (name in scene.askew, scene.poses[name].position[2]))
            return set_aside(top, "it lies askew" if top in scene.askew else "it is on a heap")
    return None


def straighten(scene: Scene, top: str) -> list[SkillCall]:
    """What to do, in order, until the tower under the clear block ``top`` will bear another."""
    tower = next((tower for tower in scene.towers() if tower[-1] == top), None)
    if tower is None:
        return [repair] if (repair := untangle(scene, [top], scene.tidy())) else []
    poses = [scene.poses[block] for block in tower]
    for level in range(1, len(tower)):
        slip, lean = offset(poses[level], poses[level - 1]), offset(poses[level], poses[0])
        width = min(scene.edges(tower[level - 1])[:2])
        if slip > OFF_CENTRE * width or lean > LEANING * min(scene.edges(tower[0])[:2]):
            block, load = tower[level], reversed(tower[level + 1 :])
            reseat = SkillCall(
                "move", block, tower[level - 1], f"re-seat {block}: it is off-centre"
            )
            return [*(set_aside(upper, f"{block} is off-centre") for upper in load), reseat]
    return []


def bring_into_view(scene: Scene, block: str) -> list[SkillCall]:
    """What to do, in order, to move the pile of a hidden ``block`` to where it can be seen."""
    pile = sorted(scene.heap(block), key=lambda name: -scene.poses[name].position[2])
    return [set_aside(name, "the camera cannot see it there") for name in pile]


def separate(scene: Scene, strangers: Collection[str]) -> SkillCall | None:
    """The next block to take off a tower in which ``strangers`` are mixed with other blocks."""
    for tower in scene.towers():
        if 0 < len(set(tower).intersection(strangers)) < len(tower):
            stranger = next(block for block in tower if block in strangers)
            return set_aside(tower[-1], f"the domain does not know {stranger}")
    return None


def restore(motion: Motion) -> SkillCall:
    """The call for a motion back to a scene that the domain knew."""
    why = "the domain needs it there"
    if motion.kept:
        return SkillCall("lift", motion.block, None, f"take {motion.block} up again: {why}")
    where = " and ".join(motion.supports) or "the table"
    return SkillCall("move", motion.block, motion.target, f"put {motion.block} on {where}: {why}")
