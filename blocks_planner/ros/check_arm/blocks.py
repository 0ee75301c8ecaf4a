"""check-arm's look at the detector, the camera's frame and the arm's reach."""

import time
from collections.abc import Iterator
from statistics import median

from rclpy.node import Node

from blocks_planner.control.correction import corrected, correction_of
from blocks_planner.control.messages import Poses
from blocks_planner.control.world_model import STALE_POSES
from blocks_planner.episode.wiring import Wiring
from blocks_planner.motion.arm import Arm
from blocks_planner.motion.grasps import reachable
from blocks_planner.motion.pick_place import PickPlacePlanner
from blocks_planner.motion.workspace import Workspace, workspace_of
from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.cube import half_height
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.scene import GAP, ground
from blocks_planner.perception.tracker import Tracker
from blocks_planner.ros.check_arm.finding import Finding
from blocks_planner.ros.check_arm.graph import unpublished
from blocks_planner.ros.check_arm.joints import rate_and_gap
from blocks_planner.ros.conversions import seconds
from blocks_planner.ros.drivers.detector_input import TYPES, DetectorInput
from blocks_planner.ros.stamps import TRUSTED

LEAST_RATE = 5.0
OFF_TABLE = 0.005
"""Metres. A block that is seen further off the table shows a camera or a table that is off."""


class BlockCheck:
    """It sees through the same code as bridge_node."""

    def __init__(
        self, node: Node, arm: Arm, wiring: Wiring, calibration: Calibration | None
    ) -> None:
        self._calibration = calibration
        self._node, self._arm, self._detector = node, arm, wiring.blocks
        self._tracker, self._complaints = Tracker(), list[str]()
        self._arrivals: list[float] = []
        self._ages: list[float] = []
        self._detector_input = DetectorInput(
            node, arm, wiring, self._see, lambda _, why: self._complaints.append(why), tf_grace=0.0
        )

    @property
    def heard(self) -> bool:
        """Whether at least one block has been detected."""
        return bool(self._tracker.tracks)

    def findings(self) -> Iterator[Finding]:
        """On the detector and then, if it sees blocks, on its timing, their poses and reach."""
        yield from self._source()
        if self.heard:
            yield from self._timing()
            poses = {name: track.pose for name, track in self._tracker.tracks.items()}
            yield from self._scene(poses, self._tracker.size)
            yield from self._reach(poses, self._tracker.size)
        if self._calibration is None:
            text = "no calibration is stored, so each launch learns anew; run calibrate"
            yield Finding("warning", "cell", text)
        else:
            yield Finding("ok", "cell", f"calibrated: {self._calibration.describe()}")

    def _see(self, poses: Poses) -> None:
        if not self.heard:
            self._complaints.clear()  # TF needs a moment.
        self._arrivals.append(time.monotonic())
        poses = corrected(poses, correction_of(self._calibration))
        self._tracker.update(self._arrivals[-1], poses.poses, poses.size, poses.sizes)
        if poses.stamp:
            self._ages.append(seconds(self._node.get_clock().now().to_msg()) - poses.stamp)

    def _source(self) -> Iterator[Finding]:
        node, detector = self._node, self._detector
        kind, topic = detector.port
        named = ", ".join(sorted(self._detector_input.labels - detector.names.keys())[:15])
        if self._complaints:
            often = len(self._complaints) > len(self._arrivals) or not self.heard
            yield Finding("fault" if often else "warning", "blocks", self._complaints[-1])
        elif not self.heard and named:
            text = f"nothing of ros.blocks.names is seen on {topic}, which has {named}"
            yield Finding("fault", "blocks", text)
        elif not self.heard and self._arrivals:
            yield Finding("fault", "blocks", "the detector sees no block; put some in view")
        elif not self.heard and detector.camera:
            text = "camera_node gives no poses; start arm.launch.py first, whose log says why not"
            yield Finding("fault", "blocks", text)
        elif not self.heard:
            text = unpublished(node, topic, TYPES[kind], f"ros.blocks.{kind}")
            yield Finding("fault", "blocks", text)
        elif unseen := sorted(set(detector.names.values()) - self._tracker.tracks.keys()):
            yield Finding("warning", "blocks", f"not seen: {', '.join(unseen)}")
        if detector.alive and not node.count_publishers(node.resolve_topic_name(detector.alive)):
            text = f"nobody publishes {detector.alive}; correct ros.blocks.alive"
            yield Finding("fault", "blocks", text)
        elif kind == "tags" and not detector.alive:
            text = "the arm will stop whenever it hides every tag; set ros.blocks.alive"
            yield Finding("warning", "blocks", f"{text} to a topic that comes with each image")

    def _timing(self) -> Iterator[Finding]:
        rate, gap = rate_and_gap(self._arrivals)
        text, advice = f"frames come at {rate:.0f} Hz", f"raise the rate to {LEAST_RATE:g} Hz"
        if gap > STALE_POSES:
            text += f" with a gap of {gap:.1f} s, and {STALE_POSES:g} s stops the arm"
            yield Finding("fault", "camera", f"{text}; {advice}")
        elif rate < 0.9 * LEAST_RATE:
            yield Finding("warning", "camera", f"{text}; {advice}")
        else:
            yield Finding("ok", "camera", text)
        if self._ages and not 0 <= (age := median(self._ages)) <= TRUSTED:
            text = f"the stamps are {abs(age):,.2f} s off, which is taken for a clock offset"
            text += f"; the detector must lag by less than 'latency', {self._arm.latency:g} s"
            yield Finding("warning", "camera", text)

    def _scene(self, poses: dict[str, Pose], size: float) -> Iterator[Finding]:
        scene, noise = ground(poses, size, sizes=self._tracker.sizes), self._tracker.noise
        bottoms = {name: self._bottom(name) for name in poses}
        lowest = min(bottoms, key=bottoms.__getitem__)
        on_table = [lowest, *(name for name in scene.slabs if scene.on_table(name))]
        worst = max(on_table, key=lambda name: abs(bottoms[name]))
        if abs(error := bottoms[worst]) > min(OFF_TABLE, GAP * size):
            text = (
                f"{worst} is seen {abs(error):.3f} m {'above' if error > 0 else 'into'} the table"
            )
            text += "; run blocks-planner calibrate, or check the camera's pose, 'base', and"
            yield Finding("fault", "frames", f"{text} ros.blocks' size and offset")
        elif scene.implausible:
            text = "; ".join(dict.fromkeys(scene.implausible.values()))
            yield Finding("fault", "frames", f"{text}; check the camera's pose")
        elif scene.askew:
            text = f"seen askew: {', '.join(sorted(scene.askew))}; if not, check the camera's rpy"
            yield Finding("warning", "frames", text)
        else:
            towers = " ".join(f"[{', '.join(tower)}]" for tower in scene.towers())
            if others := sorted(poses.keys() - {b for tower in scene.towers() for b in tower}):
                towers = f"{towers} structures of {', '.join(others)}".lstrip()
            text = f"{size:g} m blocks stand as {towers}, with {noise * 1e3:.1f} mm of noise"
            for name in sorted(poses.keys() & scene.sizes.keys()):
                text += f"; {name} is {' x '.join(f'{edge:g}' for edge in scene.sizes[name])} m"
            yield Finding("ok", "blocks", text)

    def _bottom(self, block: str) -> float:
        """How far it is seen above the table."""
        box, cell = self._tracker.box(block), self._calibration
        x, y, z = box.pose.position
        return z - half_height(box) - (cell.table_at(x, y) - cell.level if cell else 0.0)

    def _reach(self, poses: dict[str, Pose], size: float) -> Iterator[Finding]:
        arm, gripper = self._arm, self._arm.gripper
        narrowest = gripper.widths[0][1] + gripper.tolerance
        widest = gripper.widest - 2 * gripper.tolerance
        unfit = {
            f"{name}, a block" if name in self._tracker.sizes else "blocks": min(edges[:2])
            for name, edges in zip(poses, map(self._tracker.edges, poses), strict=True)
            if not any(narrowest < edge <= widest for edge in edges[:2])
        }
        for what, width in unfit.items():
            text = f"fingers that open to {gripper.widest:g} m cannot take {what} of {width:g} m"
            yield Finding("fault", "reach", text)
        for name, pose in sorted(poses.items()):
            x, y, _ = pose.position
            if not arm.table.holds(x, y):
                text = f"{name} at ({x:.2f}, {y:.2f}) is off the profile's 'table'"
                yield Finding("fault", "reach", text)
            elif pose.position[2] > 0 and not reachable(arm, self._tracker.box(name), size):
                near, far = arm.region.radius
                text = f"{name} at ({x:.2f}, {y:.2f}) is out of reach; put it {near:g} to {far:g} m"
                yield Finding("fault", "reach", f"{text} from the base")
        space = workspace_of(arm, size, arm.table)
        text = f"there is room for {len(space.lattice)} towers of up to {space.height} blocks"
        if len(space.lattice) < 2 or space.height < 2:
            yield Finding("fault", "reach", f"{text}; check 'region' and 'table', and the size")
        elif not _graspable(space):
            text = f"the hand cannot take a lone {size:g} m block without touching it or the table"
            yield Finding("fault", "reach", f"{text}; check 'tool', or use larger blocks")
        else:
            yield Finding("ok", "reach", text)


def _graspable(space: Workspace) -> bool:
    x, y = space.lattice[0]
    return PickPlacePlanner(space).grasps_squarely(
        {"A": Pose((x, y, space.size / 2))}, "A", space.chain.home
    )
