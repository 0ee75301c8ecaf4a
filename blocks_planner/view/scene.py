"""The arm, the table and its places, the blocks and the goal's ghosts, in viser's 3D scene."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import viser

from blocks_planner.episode.visual_model import Shape, VisualModel
from blocks_planner.motion.obstacles import OBSTACLE_COLOUR
from blocks_planner.motion.places import PLACE_COLOUR, mat
from blocks_planner.motion.table import Table
from blocks_planner.perception.cube import pose_of, rotation
from blocks_planner.perception.pose import Box, Pose, Vector
from blocks_planner.view.framing import FOV, camera_for, clearest, ghost_towers, padded
from blocks_planner.view.server import Server
from blocks_planner.view.story import Sight, Story, rgb
from blocks_planner.view.tags import tags_of

STILL = 5e-4
"""A change of less than this, in metres or radians, is not sent."""
TOUCH_UPS = 2
GHOST = 0.96
"""A ghost is this much of its block's size, so that those of a tower are told apart."""
TABLE_COLOUR = (176, 162, 138)
GHOST_LETTERS = 0.8
"""A ghost's label is this much of a block's, so that the ghost shows round it."""
LABEL_SLACK = 0.1
"""Radians by which a label may be off the line from its block to the camera."""
LETTERS = {1: 0.62, 2: 0.54, 3: 0.44}
"""The height of a label of so many characters, in block sizes, at which it fits on its block."""


class Scene:
    """Sends only what has changed. ``on_block`` is told of each block that appears.

    ``tags`` are what is written on the blocks.
    """

    def __init__(self, server: Server, model: VisualModel) -> None:
        self._server, self._scene, self._model = server, server.scene, model
        self.on_block: Callable[[str, viser.BoxHandle], None] = lambda name, box: None
        self.tags: dict[str, str] = {}
        self._sight = Sight()
        self._obstacles: dict[str, tuple[viser.BoxHandle, Box]] = {}
        self._fovs: dict[int, float] = {}
        self._eye = np.zeros(3)
        self._table: Table | None = None
        self._goal: object = None
        self._blueprint: dict[str, Box] = {}
        self._spot_size = 0.0
        self._blocks: dict[str, tuple[viser.BoxHandle, viser.LabelHandle]] = {}
        self._poses: dict[str, Pose] = {}
        self._looks: dict[str, object] = {}
        self._guessing = False
        self._angles: dict[str, float] = {}
        skeleton = model.skeleton
        self._framed, self._azimuth = False, skeleton.facing + 0.6
        root = self._scene.add_frame("/arm", False, **_placed(skeleton.base))
        self._links = {skeleton.root: root}
        at_home = skeleton.tree.local_frames(skeleton.tree.joint_positions(skeleton.home))
        for index, joint in enumerate(skeleton.joints):
            name = f"{self._links[joint.parent].name}/{index}"
            pose = pose_of(at_home[index])
            self._links[joint.child] = self._scene.add_frame(name, False, **_placed(pose))
        for index, shape in enumerate(skeleton.shapes):
            self._add_shape(f"{self._links[shape.link].name}/shape{index}", shape)
        self._aim([])

    def draw(self, sight: Sight, story: Story) -> None:
        """Bring the scene up to date, sending the browser only what has changed."""
        last, self._sight = self._sight, sight
        if sight.joints is not last.joints:
            self._draw_arm(sight)
        now, before = sight.latest, last.latest
        if sight.frames.keys() != last.frames.keys():
            self.tags = tags_of(sight.frames)
        usual = now.poses.keys() == sight.frames.keys() == self._looks.keys()
        usual = usual and not (self._guessing or sight.blind or sight.inferred() != last.inferred())
        if not (
            usual
            and (now.size, now.sizes, now.colours) == (before.size, before.sizes, before.colours)
        ):
            self._review_blocks(sight)
        self._move_blocks(sight)
        self._draw_obstacles(sight.obstacles())
        self._fit_windows()
        self._follow_camera()
        if (table := story.table or self._model.skeleton.table) != self._table:
            self._draw_table(table)
        if now.size != self._spot_size:
            self._draw_places(now.size)
        goal = story.status.goal, story.status.towers, self.tags, now.size, now.sizes
        if goal != self._goal:
            self._goal = goal
            self._draw_goal(sight, story)
        if (blueprint := story.blueprint(sight)) != self._blueprint:
            self._blueprint = blueprint
            self._draw_ghosts("/blueprint", blueprint, sight)

    def _add_shape(self, name: str, shape: Shape) -> None:
        scene, (width, _, height) = self._scene, shape.size
        common = {"color": rgb(shape.colour), **_placed(shape.pose)}
        if shape.kind == "box":
            scene.add_box(name, dimensions=shape.size, **common)
        elif shape.kind == "cylinder":
            scene.add_cylinder(name, width / 2, height, **common)
        elif shape.kind == "sphere":
            scene.add_icosphere(name, width / 2, **common)
        else:
            vertices, faces = self._model.meshes[shape.mesh]
            scene.add_mesh_simple(name, vertices, faces, scale=shape.size, **common)

    def _draw_arm(self, sight: Sight) -> None:
        skeleton = self._model.skeleton
        angles = skeleton.tree.joint_positions(sight.joints)
        frames = skeleton.tree.local_frames(np.where(np.isfinite(angles), angles, 0.0))
        for joint, angle, frame in zip(skeleton.joints, angles.tolist(), frames, strict=True):
            if joint.kind == "fixed" or not math.isfinite(angle):
                continue
            if abs(angle - self._angles.get(joint.name, math.inf)) > STILL:
                self._angles[joint.name] = angle
                pose, node = pose_of(frame), self._links[joint.child].name
                if joint.kind == "prismatic":
                    self._server.move(node, pose.position)
                else:
                    self._server.turn(node, pose.orientation)

    def _move_blocks(self, sight: Sight) -> None:
        """Noise moves every block in every frame, so small errors are put right a few at a time."""
        errors, frame = [], sight.latest
        poses = frame.poses if sight.calibration is None else sight.poses()
        for name, pose in poses.items():
            if (old := self._poses.get(name, pose)) != pose:
                shift, turn = math.dist(pose[0], old[0]), math.dist(pose[1], old[1]) * frame.size
                if STILL < shift + turn < math.inf:
                    errors.append((shift + turn, turn, name))
        for rank, (error, turn, name) in enumerate(sorted(errors, reverse=True)):
            if rank >= TOUCH_UPS and error < frame.size / 4:
                break
            self._place(name, poses[name], turn > STILL / 2)

    def _place(self, name: str, pose: Pose, turning: bool = True) -> None:
        node = self._blocks[name][0].name
        self._server.move(node, pose.position)
        if turning:
            self._server.turn(node, pose.orientation)
        self._poses[name] = pose if turning else Pose(pose[0], self._poses[name][1])
        if turning:
            self._face_label(name)

    def _face_label(self, name: str) -> None:
        """Just before its block as the camera sees it, so that only nearer things hide it."""
        (box, label), (position, orientation) = self._blocks[name], self._poses[name]
        towards = (self._eye - position) @ rotation(orientation)
        reach = math.hypot(*box.dimensions) / 2 + label.font_scene_height / 2
        x, y, z = (towards * reach / (np.linalg.norm(towards) or 1.0)).tolist()
        if math.dist((x, y, z), label.position) > reach * LABEL_SLACK:
            label.position = x, y, z

    def _follow_camera(self) -> None:
        """All browsers share the labels, which face the one whose camera moved last."""
        cameras = [client.camera for client in self._server.get_clients().values()]
        latest = max(cameras, key=lambda camera: camera.update_timestamp, default=None)
        if latest is not None and not np.array_equal(latest.position, self._eye):
            self._eye = np.array(latest.position)
            for name in self._looks:
                self._face_label(name)

    def _review_blocks(self, sight: Sight) -> None:
        """Which blocks there are, and how they look."""
        poses = sight.poses()
        for name, pose in poses.items():
            if name not in self._blocks:
                # Nodes are numbered, since a block's name may hold a slash.
                box = self._scene.add_box(f"/blocks/{len(self._blocks)}")
                self._blocks[name] = box, self._label(box.name, self.tags[name], sight.latest.size)
                self.on_block(name, box)
            unseen, tag = sight.unseen(name), self.tags[name]
            text = f"{tag}?" if unseen or name in sight.inferred() else tag
            look = sight.colour(name), unseen, sight.edges(name), text
            if look != self._looks.get(name):
                self._looks[name], (colour, _, edges, _) = look, look
                box, label = self._blocks[name]
                box.color, box.dimensions, box.visible = rgb(colour), edges, True
                box.wireframe, label.text = unseen, text
                label.font_scene_height = _letters(tag, sight.latest.size)
                self._place(name, pose)
            elif name not in sight.latest.poses and pose != self._poses[name]:
                self._place(name, pose)
        self._guessing = sight.blind or len(sight.latest.poses) < len(poses)
        for name in self._looks.keys() - poses.keys():
            self._blocks[name][0].visible = False
            del self._looks[name]

    def _draw_obstacles(self, seen: dict[str, Box]) -> None:
        """Those that perception reports. The cell's fixed ones are among the arm's shapes."""
        for name in self._obstacles.keys() - seen.keys():
            self._obstacles.pop(name)[0].remove()
        for name, box in seen.items():
            if name not in self._obstacles:
                node = f"/obstacles/{name.encode(errors='replace').hex()}"
                handle = self._scene.add_box(
                    node, rgb(OBSTACLE_COLOUR), box.size, **_placed(box.pose)
                )
                self._obstacles[name] = handle, box
            handle, drawn = self._obstacles[name]
            if box != drawn:
                self._obstacles[name], handle.dimensions = (handle, box), box.size
                self._server.move(handle.name, box.pose.position)
                self._server.turn(handle.name, box.pose.orientation)

    def _fit_windows(self) -> None:
        """The camera is aimed for a square, so a window that is narrower needs a wider lens."""
        fovs = {}
        for number, client in self._server.get_clients().items():
            width, height = client.camera.image_width, client.camera.image_height
            narrowing = height / width if 0 < width < height else 1.0
            fovs[number] = 2 * math.atan(math.tan(FOV / 2) * narrowing)
            if fovs[number] != self._fovs.get(number):
                client.camera.fov = fovs[number]
        self._fovs = fovs

    def _draw_table(self, table: Table) -> None:
        self._table, ((x0, x1), (y0, y1)) = table, table
        middle, extent = ((x0 + x1) / 2, (y0 + y1) / 2, -0.0152), (x1 - x0, y1 - y0, 0.03)
        self._scene.add_box("/table", TABLE_COLOUR, extent, position=middle, cast_shadow=False)

    def _draw_places(self, size: float) -> None:
        self._spot_size = size
        for index, (name, place) in enumerate(self._model.skeleton.places.items()):
            pose, edges = mat(place, size)
            patch = self._scene.add_box(
                f"/places/{index}", rgb(PLACE_COLOUR), edges, cast_shadow=False, **_placed(pose)
            )
            # Clear of the label of a block that stands at its edge.
            self._label(patch.name, name, size).position = edges[0] / 2 + 0.8 * size, 0, size / 4

    def _draw_ghosts(self, parent: str, ghosts: dict[str, Box], sight: Sight) -> None:
        self._scene.remove_by_name(parent)
        self._scene.add_frame(parent, False)
        for index, (name, (pose, (x, y, z))) in enumerate(ghosts.items()):
            node, colour = f"{parent}/{index}", rgb(sight.colour(name))
            edges = GHOST * x, GHOST * y, GHOST * z
            self._scene.add_box(
                node, colour, edges, opacity=0.4, cast_shadow=False, **_placed(pose)
            )
            # Before its ghost, so that the arm may hide both.
            label = self._label(node, self.tags.get(name, name), GHOST_LETTERS * sight.latest.size)
            label.position = 0.5 * x + 0.3 * min(x, y), 0, 0.35 * z

    def _draw_goal(self, sight: Sight, story: Story) -> None:
        skeleton, size = self._model.skeleton, sight.latest.size
        blocks = [pose.position for pose in sight.poses().values()]
        if not self._framed:
            self._azimuth = clearest(skeleton.facing, blocks, size)
        ghosts = ghost_towers(skeleton, story.goal(sight), sight.edges, self._azimuth)
        self._draw_ghosts("/goal", ghosts, sight)
        places = [ghost.pose.position for ghost in ghosts.values()]
        if places:
            x, y, _ = np.mean(places, axis=0)
            top = max(z for _, _, z in places) + 1.5 * size
            self._label("/goal", "goal", 1.5 * size).position = x, y, top
        if not self._framed and blocks:
            self._framed = bool(story.status.goal)
            named = [(*place.position, 0.0) for place in skeleton.places.values()]
            self._aim([*places, *named, *blocks])

    def _label(self, parent: str, text: str, size: float) -> viser.LabelHandle:
        return self._scene.add_label(
            f"{parent}/label",
            text,
            anchor="center-center",
            font_size_mode="scene",
            font_scene_height=_letters(text, size),
            depth_test=True,
        )

    def _aim(self, places: list[Vector]) -> None:
        """Have a page start with the arm, the table before it and ``places`` in sight."""
        skeleton = self._model.skeleton
        links = (frame[:3, 3] for frame in skeleton.tree.frames(skeleton.home).values())
        turns = skeleton.facing + np.array([-0.5, 0.0, 0.5])
        ahead = np.c_[np.cos(turns), np.sin(turns), 0 * turns] * 0.85 * skeleton.reach
        ahead[:, :2] += skeleton.centre
        points = padded([*links, *places, *ahead], 0.12 * skeleton.reach)
        camera = camera_for(points, self._azimuth, 0.48, aspect=1.0)
        initial = self._server.initial_camera
        initial.position, initial.look_at, initial.fov = camera.eye, camera.target, FOV
        for client in self._server.get_clients().values():
            client.camera.position, client.camera.look_at = camera.eye, camera.target


def _letters(text: str, size: float) -> float:
    return size * LETTERS.get(len(text), min(LETTERS.values()))


def _placed(pose: Pose) -> dict[str, Any]:
    x, y, z, w = pose.orientation
    return {"position": pose.position, "wxyz": (w, x, y, z)}
