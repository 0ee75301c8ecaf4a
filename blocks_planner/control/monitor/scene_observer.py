"""The monitor's looks at the world between moves."""

import math
from collections.abc import Callable, Collection, Iterable

import numpy as np

from blocks_planner.control.blind_spots import behind_blocks, confirmed, hiding_places
from blocks_planner.control.machine import Procedure
from blocks_planner.control.messages import SkillCall
from blocks_planner.control.monitor.executor_client import ExecutorClient, GoalFailure
from blocks_planner.control.repairs import set_aside
from blocks_planner.errors import unknown
from blocks_planner.execution.statuses import Cause
from blocks_planner.motion.grasps import reachable
from blocks_planner.motion.pick_place import VIEWPOINTS
from blocks_planner.perception.scene import Scene
from blocks_planner.perception.visibility import HIDDEN

RESTLESS_SECONDS = 10.0
GLANCE_SECONDS, MISSING_SECONDS = 0.7, 4.0
"""How long a block may be unseen before the arm gets out of the way, and then before it is gone."""
AMONG = 2.2
"""Block widths from a block within which the hand may be touching it."""
HANDS_AWAY = 1.0
"""Seconds for which the scene must be still after a person has changed it."""
PARK = SkillCall("park", label="lift the hand clear")
SLIVER = 0.01
"""The least share of a block that other blocks must hide to be why it is not seen."""
LOSS_SECONDS = 0.25
"""Between two looks at a goal that has been reached, and for which the scene must be still."""


class SceneObserver:
    """``posture`` is the arm's last motion, if that was ``PARK`` or a look."""

    def __init__(self, link: ExecutorClient) -> None:
        self._link, self._belief = link, link.belief
        self.posture: SkillCall | None = PARK
        self.last_motion = 0.0

    def moved(self, until: float) -> None:
        """Frames from before ``until`` no longer show the scene as it is."""
        self.last_motion = max(self.last_motion, until)

    def known(self) -> set[str]:
        """The blocks that have been seen, or that perception looks for."""
        belief = self._belief
        return {*belief.tracker.tracks, *belief.tracker.invalid, *belief.sought, *self._link.lost}

    def settled(self, seconds: float, later: float = 0.0) -> Procedure[Scene]:
        """The scene ``later`` than the last motion, once it has been still for ``seconds``."""
        link, belief, after = self._link, self._belief, self.last_motion + later

        def ready() -> bool:
            return belief.tracker.stamp > after and belief.tracker.settled(seconds, link.holding)

        if not (yield from link.until(ready, RESTLESS_SECONDS)):
            moving = ", ".join(sorted(belief.tracker.moving())) or "the blocks"
            raise GoalFailure(Cause.SCENE_UNSETTLED, f"{moving} will not come to rest", ready)
        return belief.scene(link.holding)

    def hidden(self, blocks: Collection[str], after: float) -> set[str]:
        """Those of ``blocks`` with no sighting since ``after`` that hold up no block with one."""
        tracker = self._belief.tracker
        unseen = tracker.unseen(after)
        missing = {
            b for b in blocks if b in unseen or b not in tracker.tracks.keys() | self._link.gone
        }
        if not missing:
            return missing
        scene = self._belief.scene()
        return missing - confirmed(scene, unseen)

    def behind_blocks(self, blocks: Collection[str], partly: bool = False) -> set[str]:
        """Those of ``blocks`` that other blocks hide, so that moving the arm will not show them."""
        if not blocks or self._belief.view is None:
            return set()
        scene = self._belief.scene(self._link.holding)
        return behind_blocks(scene, blocks, least=SLIVER if partly else HIDDEN)

    def uncover(self, scene: Scene, blocks: Iterable[str]) -> SkillCall | None:
        """The next block to take off a tower behind which one of ``blocks`` may lie."""
        absent = self.known() - self._belief.tracker.tracks.keys() - self._link.taken
        lost = sorted(absent.intersection(blocks))
        if not (lost and (places := hiding_places(scene))):
            return None
        top = max(places, key=lambda top: len(places[top]))
        return set_aside(top, f"{lost[0]} may be behind its tower")

    def give_up_on(self, blocks: set[str]) -> None:
        """These are not where they were remembered, and nowhere to be seen."""
        link, tracker = self._link, self._belief.tracker
        link.lost |= blocks & tracker.tracks.keys()
        link.gone |= blocks
        tracker.forget(link.gone)

    def next_look(self) -> Procedure[None]:
        """Wait for a later frame that shows a still scene, however long that takes."""
        tracker, due = self._belief.tracker, self._belief.now + LOSS_SECONDS
        while not (tracker.stamp > due and tracker.settled(LOSS_SECONDS)):
            yield
            tracker = self._belief.tracker

    def out_of_sight(self, blocks: Collection[str]) -> set[str]:
        """Those of ``blocks`` that have not been confirmed for so long that they count as gone."""
        tracker = self._belief.tracker
        since = tracker.stamp - MISSING_SECONDS
        watched = tracker.first is not None and tracker.first < since
        return self.hidden(blocks, since) if watched else set()

    def hidden_by_arm(self, blocks: Collection[str], after: float) -> set[str]:
        """Those of ``blocks`` that are ``hidden``, and that no other block is known to hide."""
        hidden = self.hidden(blocks, after)
        return hidden - self.behind_blocks(hidden, partly=self._looks == len(VIEWPOINTS))

    def look_for(self, blocks: set[str], after: float) -> Procedure[SkillCall | None]:
        """Wait a little for ``blocks``. If they do not show, this is where to move the arm.

        Those that show from none of its poses are gone.
        """
        belief, stamp = self._belief, self._belief.tracker.stamp
        last_look = self._looks == len(VIEWPOINTS)

        def shown() -> bool:
            nonlocal stamp
            fresh, stamp = belief.tracker.stamp > stamp, belief.tracker.stamp
            return fresh and not self.hidden(blocks, after)

        if (yield from self._link.until(shown, MISSING_SECONDS if last_look else GLANCE_SECONDS)):
            return None
        if last_look:
            self.give_up_on(self.hidden(blocks, after))
            return None
        where = "to another pose" if self._looks else "out of the camera's view"
        label = f"move {where}: {', '.join(sorted(blocks)[:4])} cannot be seen"
        return SkillCall("look", label=label, viewpoint=self._looks)

    def second_look(self, scene: Scene, blocks: Iterable[str]) -> SkillCall | None:
        """Where to move the arm before an impossible pose of one of ``blocks`` is believed.

        A camera can misjudge a block that the arm half hides.
        """
        doubts = [scene.implausible[block] for block in blocks if block in scene.implausible]
        if not doubts or scene.view is None or scene.held or self._looks:
            return None
        return SkillCall("look", label=f"move out of the camera's view: {doubts[0]}", viewpoint=0)

    def in_the_way(self, scene: Scene) -> bool:
        """Whether the hand is still among the blocks."""
        tool, reach = self._belief.chain.tool(self._belief.q)[0, :3, 3], AMONG * scene.size
        near = any(
            math.dist(pose.position, tool) < reach + (max(scene.edges(name)) - scene.size) / 2
            for name, pose in scene.poses.items()
        )
        return self.posture is None and near

    @property
    def _looks(self) -> int:
        """From how many poses the arm has just looked."""
        return self.posture.viewpoint + 1 if self.posture and self.posture.do == "look" else 0

    def changed(self) -> Callable[[], bool]:
        """What says that a person has changed the scene or the facts, and is out of the way."""
        belief, memory = self._belief, self._link.memory
        before = belief.tracker.changes, memory.revisions

        def changed() -> bool:
            differs = (belief.tracker.changes, memory.revisions) != before
            return differs and belief.tracker.settled(HANDS_AWAY)

        return changed

    def require_present(self, scene: Scene, blocks: Iterable[str]) -> None:
        """Fail, until the scene changes, unless each of ``blocks`` is somewhere believable."""
        for block in blocks:
            if block in scene.implausible:
                advice = "if the camera or the table is off, run blocks-planner calibrate"
                reason = f"{scene.implausible[block]}; {advice}"
                raise GoalFailure(Cause.BAD_PERCEPTION, reason, self.changed())
            if block in self._belief.tracker.invalid:
                raise GoalFailure(
                    Cause.BAD_PERCEPTION, f"the pose of {block} is not finite", self.changed()
                )
            if block not in self.known():
                reason = f"never seen: {unknown('block', block, sorted(self.known()))}"
                raise GoalFailure(Cause.BLOCK_MISSING, reason, self.changed())
            if block not in scene.below:
                raise GoalFailure(
                    Cause.BLOCK_MISSING, f"{block} is nowhere to be seen", self.changed()
                )

    def require_reach(self, scene: Scene, blocks: Iterable[str]) -> None:
        """Fail, until the scene changes, unless the arm can get to each of ``blocks``."""
        space = self._belief.workspace
        for block in dict.fromkeys(blocks):
            pose = scene.poses.get(block)
            if (
                pose
                and not space.covers(pose)
                and not reachable(space.arm, scene.box(block), scene.size)
            ):
                radius, height = space.polar(np.array(pose.position[:2]))[0], pose.position[2]
                where = f"{radius:.2f} m from the base and {height:.2f} m up"
                reason = f"{block} is {where}, where the arm cannot take it"
                raise GoalFailure(Cause.OUT_OF_REACH, reason, self.changed())
