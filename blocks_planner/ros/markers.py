"""RViz markers: the table and its places, the goal as ghosts, the next move and the status."""

from collections.abc import Iterator

from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from blocks_planner.control.messages import Message, Poses, Status
from blocks_planner.control.world_model import WorldModel
from blocks_planner.motion.obstacles import OBSTACLE_COLOUR
from blocks_planner.motion.places import PLACE_COLOUR, mat
from blocks_planner.perception.cube import half_height
from blocks_planner.perception.pose import Pose, Vector
from blocks_planner.ros.adapter import Adapter
from blocks_planner.ros.conversions import GREY, cube, put
from blocks_planner.ros.parameters import world_frame
from blocks_planner.ros.topics import LATCHED

WHITE, AMBER, WOOD = (1.0, 1.0, 1.0), (1.0, 0.7, 0.1), (0.55, 0.48, 0.4)
PLACE_LETTERS = 0.015
"""Metres. A place's name is small beside a block's."""


class Markers:
    """Observes the monitor, and draws anew when its status changes or the blocks have moved."""

    def __init__(self, adapter: Adapter, belief: WorldModel) -> None:
        self._belief, self._frame = belief, world_frame(adapter.node)
        self._publisher = adapter.node.create_publisher(MarkerArray, "markers", LATCHED)
        self._poses: Poses | None = None
        self._drawn: object = None

    def __call__(self, message: Message) -> None:
        """Note the poses, and draw the scene with each status."""
        if isinstance(message, Poses):
            self._poses = message
        elif isinstance(message, Status) and self._publisher.get_subscription_count():
            goal = message.towers, message.blueprint
            key = message.status, message.reason, goal, self._belief.tracker.changes
            if key != self._drawn:
                self._drawn = key
                wipe = Marker(action=Marker.DELETEALL)
                drawn = [self._table(), self._caption(message), *self._goal(message)]
                drawn += [*self._obstacles(), *self._places()]
                self._publisher.publish(MarkerArray(markers=[wipe, *drawn, *self._move(message)]))

    def _table(self) -> Marker:
        (left, right), (near, far) = self._belief.arm.table
        top = cube("table", self._frame, 0.01, WOOD)
        top.scale.x, top.scale.y = float(right - left), float(far - near)
        return put(top, Pose(((left + right) / 2, (near + far) / 2, -0.005)))

    def _obstacles(self) -> Iterator[Marker]:
        for number, (_, (pose, size)) in enumerate(self._belief.arm.obstacles):
            box = put(cube("obstacles", self._frame, size, OBSTACLE_COLOUR), pose)
            box.id = number
            yield box

    def _places(self) -> Iterator[Marker]:
        for number, (name, place) in enumerate(self._belief.arm.places):
            pose, size = mat(place, self._belief.size)
            patch = put(cube("places", self._frame, size, PLACE_COLOUR, 0.6), pose)
            label = self._text("place names", name, (*place.position, PLACE_LETTERS), PLACE_LETTERS)
            patch.id = label.id = number
            yield from (patch, label)

    def _caption(self, status: Status) -> Marker:
        x, y = self._belief.chain.centre[:2]
        text = f"{status.status}\n{status.reason}".strip()
        return self._text("status", text, (x, y, 0.8), 0.04)

    def _goal(self, status: Status) -> Iterator[Marker]:
        if status.status in ("goal_reached", "cancelled"):
            return
        colours, tracker = self._poses.colours if self._poses else {}, self._belief.tracker
        ghosts = status.blueprint or dict(self._towers(status))
        for number, (block, pose) in enumerate(ghosts.items()):
            x, y, z = (1.08 * edge for edge in tracker.edges(block))
            ghost = put(cube("goal", self._frame, (x, y, z), colours.get(block, GREY), 0.3), pose)
            label = self._text("goal names", block, pose.position, tracker.size / 2)
            ghost.id = label.id = number
            yield from (ghost, label)

    def _towers(self, status: Status) -> Iterator[tuple[str, Pose]]:
        """Each tower of the goal, built up from where its lowest block is now."""
        tracker = self._belief.tracker
        for tower in status.towers:
            if tower[0] in tracker.tracks:
                (x, y, _), orientation = tracker.tracks[tower[0]].pose
                level = 0.0
                for block in tower:
                    height = tracker.edges(block)[2]
                    yield block, Pose((x, y, level + height / 2), orientation)
                    level += height

    def _move(self, status: Status) -> Iterator[Marker]:
        """From the block to its place. A free spot is not chosen yet, so that arrow points up."""
        tracks, size = self._belief.tracker.tracks, self._belief.size
        blocks = status.move
        if not blocks or status.status not in ("executing", "paused"):
            return
        target = blocks[1] if len(blocks) > 1 and blocks[1] in tracks else None
        if blocks[0] in tracks:
            x, y, z = tracks[target or blocks[0]].pose.position
            rise = half_height(self._belief.tracker.box(target)) + size / 2 if target else 3 * size
            ends = tracks[blocks[0]].pose.position, (x, y, z + rise)
            arrow = cube("next move", self._frame, size / 2, AMBER)
            arrow.type, arrow.scale.x = Marker.ARROW, size / 5
            arrow.points = [Point(x=float(x), y=float(y), z=float(z)) for x, y, z in ends]
            yield arrow

    def _text(self, ns: str, text: str, position: Vector, height: float) -> Marker:
        marker = put(cube(ns, self._frame, height, WHITE), Pose(position))
        marker.type, marker.text = Marker.TEXT_VIEW_FACING, text
        marker.scale.x = marker.scale.y = 0.0
        return marker
