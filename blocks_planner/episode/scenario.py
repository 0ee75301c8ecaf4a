"""A scenario: where the blocks start, the goal, and what goes wrong on the way."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from blocks_planner.blocks.domain import Towers
from blocks_planner.blocks.goals import goal_text
from blocks_planner.errors import InputError
from blocks_planner.motion.obstacles import Obstacles
from blocks_planner.motion.places import NamedPlaces
from blocks_planner.motion.table import Table
from blocks_planner.names import fold
from blocks_planner.perception.pose import DEFAULT_BLOCK_SIZE, Place, Pose, Vector, edges_of
from blocks_planner.planning.strips import State
from blocks_planner.sim.faults import Faults

if TYPE_CHECKING:
    from blocks_planner.episode.own_task import OwnTask
    from blocks_planner.motion.arm import Arm


class Scenario(NamedTuple):
    """Blocks without an entry in ``poses`` or ``colours`` are laid out and coloured for you.

    With ``hidden``, a block is not identified until it has been uncovered. ``planner`` drives the
    arm unless another is asked for. With a ``task`` of its own, that has the goal.

    ``relations`` says how the blocks start, if they are at places or in structures. A goal beyond
    towers is the text ``structure``, which may use the predicates of ``facts``.
    """

    start: Towers
    goal: State
    faults: Faults = Faults()
    name: str = "scenario"
    poses: Mapping[str, Pose] = {}
    colours: Mapping[str, tuple[float, float, float]] = {}
    block_size: float = DEFAULT_BLOCK_SIZE
    table: Table | None = None
    hidden: bool = False
    planner: str | None = None
    task: "OwnTask | None" = None
    obstacles: Obstacles = ()
    sizes: Mapping[str, Vector] = {}
    places: NamedPlaces = ()
    relations: State = frozenset()
    structure: str = ""
    facts: State = frozenset()

    def furnish(self, arm: "Arm") -> "Arm":
        """``arm`` in a cell that has this scenario's table, and its obstacles and places too.

        A task's places that neither gives take the best spots, in the order of their names.
        """
        places = dict(arm.places) | dict(self.places)
        obstacles = tuple(dict.fromkeys((*arm.obstacles, *self.obstacles)))
        table = self.table or arm.table
        arm = arm._replace(table=table, obstacles=obstacles, places=tuple(places.items()))
        lacking = [
            p for p in (self.task.places if self.task else ()) if fold(p) not in map(fold, places)
        ]
        if not lacking:
            return arm
        from blocks_planner.motion.workspace import workspace_of  # NumPy starts slowly

        workspace = workspace_of(arm, self.block_size, table)
        spots = workspace.vacant(self.poses)[: len(lacking)]
        if len(spots) < len(lacking):
            raise InputError(f"this table has room for {len(spots)} of the {len(lacking)} places")
        spots = spots[workspace.polar(spots)[1].argsort()].round(4).tolist()
        chosen = ((name, Place((x, y))) for name, (x, y) in zip(lacking, spots, strict=True))
        return arm._replace(places=(*arm.places, *chosen))

    def edges(self, block: str) -> Vector:
        """The size of ``block``."""
        return edges_of(block, self.block_size, self.sizes)

    @property
    def goal_text(self) -> str:
        """The goal, as it is sent to the monitor."""
        return self.task.goal if self.task else self.structure or goal_text(self.goal)

    @property
    def blocks(self) -> list[str]:
        """The names, as ``start`` spells and orders them."""
        return [block for tower in self.start for block in tower]

    def _repr_png_(self) -> bytes | None:
        from blocks_planner.view.notebook import png

        return png(self)
