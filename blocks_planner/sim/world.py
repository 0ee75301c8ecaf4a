"""The physics: a table, an arm on motors, and blocks that only friction holds."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from blocks_planner.motion.arm import Arm
from blocks_planner.motion.bullet import DISTANCE, Bullet, Robot
from blocks_planner.motion.kinematics import chain_of
from blocks_planner.motion.obstacles import OBSTACLE_COLOUR, labelled
from blocks_planner.motion.table import Table
from blocks_planner.perception.pose import (
    DEFAULT_BLOCK_SIZE,
    NO_SIZES,
    Box,
    Pose,
    Sizes,
    Vector,
    edges_of,
)

RATE = 240
GRAVITY = 9.81
FRICTION, RESTITUTION = 0.6, 0.1
"""Between two blocks, and between a block and the table."""
DENSITY = 0.05 / DEFAULT_BLOCK_SIZE**3
"""Kilograms a cubic metre: a block of the default size weighs 50 g."""
TABLE_THICKNESS, FLOOR = 0.04, -0.75
PADS, SOAPY = 1.2, 0.001
"""The friction of the fingers, and what is left of it while a block slips."""
FINGER_DRIVE = 0.1
"""The least kilograms that a finger's joint has to move, as felt at the pad."""
ARM_DRIVE = 0.01
"""The least inertia that a joint of the arm has to turn, in kg m²."""
LEAST_ITERATIONS = 50
"""Of the contact solver, for each gear of the hand. A tower of n blocks stands still with n²/2."""
WARM_START = 0.85
"""The share of the last step's contact impulses that the solver starts from. With PyBullet's 0.1
a tower needs four times the iterations, and from 0.95 on it rocks."""
_STILL = (0.0, 0.0, 0.0)


class World:
    """The ground truth. ``blocks`` maps the name of each block in the scene to its body.

    ``placings`` counts how often a person has set each block down. ``obstacles`` has the name of
    each fixed body.
    """

    def __init__(
        self, arm: Arm, table: Table, size: float, gui: bool = False, sizes: Sizes = NO_SIZES
    ) -> None:
        self.arm, self.table, self.size, self.sizes = arm, table, size, dict(sizes)
        self._probes: dict[Vector, int] = {}
        bullet = self.bullet = Bullet(gui)
        if gui:
            bullet.configureDebugVisualizer(bullet.COV_ENABLE_GUI, 0)
            bullet.resetDebugVisualizerCamera(1.15, 65, -28, [0.3, 0, 0.15])
        bullet.setGravity(0, 0, -GRAVITY)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=1 / RATE, deterministicOverlappingPairs=1, warmStartingFactor=WARM_START
        )
        # A camera keeps its own picture of the ground, which would be most of each frame's work.
        self.top = lay_ground(bullet, table, visible=gui)
        self.obstacles = {
            _box(bullet, 0.0, [edge / 2 for edge in edges], pose, OBSTACLE_COLOUR): name
            for name, (pose, edges) in labelled(arm.obstacles).items()
        }
        self.robot = Robot(bullet, arm)
        self.blocks: dict[str, int] = {}
        self.colours: dict[str, Vector] = {}
        self.placings: Counter[str] = Counter()
        self.excess: Mapping[str, float] = {}
        """Metres by which the edges of these blocks are longer than they are said to be."""
        self._opening = False
        self._mount_gripper()

    def reset(self, poses: Mapping[str, Pose], colours: Mapping[str, Vector]) -> None:
        """Put the arm at home and the blocks at ``poses``."""
        for name in list(self.blocks):
            self.remove(name)
        self.robot.set_joints(self.arm.home)
        self.robot.set_width(self.arm.gripper.widest)
        self.drive(self.arm.home, [0.0] * len(self.arm.home))
        self.drive_gripper(self.arm.gripper.position(self.arm.gripper.widest))
        self.soap(False)
        self.colours = dict(colours)
        for name, pose in poses.items():
            self.put(name, pose)
        self.tune_solver()

    def tune_solver(self) -> None:
        """Give the solver what the tallest tower needs, with one more block on it."""
        held = self.gripped()
        heights = [pose.position[2] for name, pose in self.poses().items() if name != held]
        thinnest = min([self.size, *(edges[2] for edges in self.sizes.values())])
        blocks = min(math.ceil(max(heights, default=0.0) / thinnest), len(self.blocks)) + 1
        gears = max(len(self.robot.fingers) - 1, 1)
        iterations = max(LEAST_ITERATIONS * gears, blocks**2 // 2)
        self.bullet.setPhysicsEngineParameter(numSolverIterations=iterations)

    def step(self) -> None:
        """Advance the physics by one time step, with the motors as they were last set."""
        self.bullet.stepSimulation()

    def drive(self, positions: Sequence[float], velocities: Sequence[float]) -> None:
        """Give the arm's motors their set points, in radians and radians a second."""
        bullet, robot = self.bullet, self.robot
        bullet.setJointMotorControlArray(
            robot.body,
            robot.joints,
            bullet.POSITION_CONTROL,
            targetPositions=positions,
            targetVelocities=velocities,
            forces=self._efforts,
            positionGains=[0.3] * len(positions),
        )

    def drive_gripper(self, position: float) -> None:
        """Move the gripper's joint and its mimics towards ``position``, with a limited force."""
        bullet, gripper = self.bullet, self.arm.gripper
        opening = gripper.width(position) > gripper.width(self.joints()[-1])
        if opening and not self._opening:
            self._forget_grip()
        self._opening = opening
        # The solver spins a light block out from between mesh fingers that press too hard.
        force = gripper.force * min(1.0, self._volume_at_hand() / DEFAULT_BLOCK_SIZE**3)
        for joint, (multiplier, offset) in self.robot.fingers.items():
            bullet.setJointMotorControl2(
                self.robot.body,
                joint,
                bullet.POSITION_CONTROL,
                targetPosition=multiplier * position + offset,
                force=force * self._leverage / len(self.robot.fingers),
                maxVelocity=gripper.speed / self._leverage * abs(multiplier),
                positionGain=1.0,
            )

    def soap(self, soapy: bool) -> None:
        """Take the friction from the fingers, or give it back. They squeeze as before."""
        for link in self._hand:
            self.bullet.changeDynamics(
                self.robot.body, link, lateralFriction=SOAPY if soapy else PADS
            )
        self._forget_grip()

    def joints(self) -> list[float]:
        """The arm's joint positions, and then the gripper's."""
        states = self.bullet.getJointStates(self.robot.body, self._reported)
        return [state[0] for state in states]

    def speeds(self) -> list[float]:
        """The velocities of the arm's joints."""
        states = self.bullet.getJointStates(self.robot.body, self.robot.joints)
        return [state[1] for state in states]

    def efforts(self) -> list[float]:
        """The torques of the arm's motors."""
        states = self.bullet.getJointStates(self.robot.body, self.robot.joints)
        return [state[3] for state in states]

    def poses(self) -> dict[str, Pose]:
        """Where the blocks really are, in the world frame."""
        get = self.bullet.getBasePositionAndOrientation
        return {name: Pose(*get(body)) for name, body in self.blocks.items()}

    def edges(self, block: str | None) -> Vector:
        """The size of a block."""
        return edges_of(block, self.size, self.sizes)

    def boxes(self) -> dict[str, Box]:
        """The space that each block really fills."""
        return {name: Box(pose, self.edges(name)) for name, pose in self.poses().items()}

    def gripped(self) -> str | None:
        """The block that the fingers press from both sides."""
        sides: dict[int, list[Vector]] = {}
        for contact in self.bullet.getContactPoints(self.robot.body):
            if contact[9] > 0.05:
                sides.setdefault(contact[2], []).append(contact[7])
        for name, body in self.blocks.items():
            normals = sides.get(body, [])
            if any(math.dist(normals[0], normal) > 1.9 for normal in normals):
                return name
        return None

    def near_arm(self, block: str, pose: Pose, distance: float) -> bool:
        """Whether ``block`` at ``pose`` would be within ``distance`` of the arm."""
        return self.gap(self.robot.body, block, pose, distance) < math.inf

    def gap(self, body: int, block: str, pose: Pose, within: float) -> float:
        """From ``body`` to ``block`` at ``pose``: negative if they overlap, and infinite if far."""
        bullet, edges = self.bullet, self.edges(block)
        if edges not in self._probes:
            halves = [edge / 2 for edge in edges]
            self._probes[edges] = bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=halves)
        points = bullet.getClosestPoints(
            body,
            -1,
            within,
            collisionShapeB=self._probes[edges],
            collisionShapePositionB=pose.position,
            collisionShapeOrientationB=pose.orientation,
        )
        return min((point[DISTANCE] for point in points), default=math.inf)

    def put(self, name: str, pose: Pose) -> None:
        """Set a block down at ``pose``, as a person would."""
        if name not in self.blocks:
            mass = DENSITY * math.prod(self.edges(name))
            halves = [(edge + self.excess.get(name, 0.0)) / 2 for edge in self.edges(name)]
            self.blocks[name] = _box(self.bullet, mass, halves, pose, self.colours[name])
        self.bullet.resetBasePositionAndOrientation(self.blocks[name], *pose)
        self.placings[name] += 1
        self.strike(name, _STILL, _STILL)

    def remove(self, name: str) -> None:
        """Take a block out of the world, and let those on it fall."""
        self.bullet.removeBody(self.blocks.pop(name))
        self.wake()

    def strike(self, name: str, velocity: Sequence[float], spin: Sequence[float]) -> None:
        """Give a block the impulse that leaves it with this velocity."""
        self.wake()
        self.bullet.resetBaseVelocity(self.blocks[name], velocity, spin)

    def wake(self) -> None:
        """A sleeping block would float when its support is taken away."""
        for body in self.blocks.values():
            self.bullet.changeDynamics(
                body, -1, activationState=self.bullet.ACTIVATION_STATE_WAKE_UP
            )

    def _forget_grip(self) -> None:
        """An anchored contact keeps its first normal. If the hand has turned since the grasp, the
        fingers would open against that contact's friction, and could stick to the block.
        """
        for link in self._hand:
            # Setting a filter, even the default one, drops the link's contacts.
            self.bullet.setCollisionFilterGroupMask(self.robot.body, link, 1, -1)

    def _volume_at_hand(self) -> float:
        if not (self.sizes and self.blocks):
            return self.size**3
        tool, boxes = chain_of(self.arm).tool(self.joints()[:-1])[0, :3, 3], self.boxes().values()
        return math.prod(min(boxes, key=lambda box: math.dist(box.pose.position, tool)).size)

    def _mount_gripper(self) -> None:
        bullet, robot, gripper = self.bullet, self.robot, self.arm.gripper
        self._reported = [*robot.joints, robot.leader]
        self._efforts = [
            bullet.getJointInfo(robot.body, joint)[10] or 200 for joint in robot.joints
        ]
        travel = gripper.position(self.size + 0.001) - gripper.position(self.size - 0.001)
        self._leverage = 0.002 / abs(travel or 0.002)
        self._hand = [link for link in robot.links if robot.carrier(link) == len(robot.joints) - 1]
        for link in self._hand:
            bullet.changeDynamics(
                robot.body, link, frictionAnchor=1, contactStiffness=3e4, contactDamping=300
            )
        for joint in robot.fingers:
            self._add_drive(joint, FINGER_DRIVE * (self._leverage / 2) ** 2)
        for joint in robot.joints:
            self._add_drive(joint, ARM_DRIVE)
        # Without gears, two motors that both stall let the block drift to one side.
        for joint, (multiplier, offset) in robot.fingers.items():
            if joint != robot.leader and multiplier:
                ends = robot.body, robot.leader, robot.body, joint
                gear = bullet.createConstraint(*ends, bullet.JOINT_GEAR, (1, 0, 0), _STILL, _STILL)
                bullet.changeConstraint(
                    gear,
                    gearRatio=-1 / multiplier,
                    relativePositionTarget=-offset / multiplier,
                    erp=0.9,
                    maxForce=200,
                )

    def _add_drive(self, joint: int, least: float) -> None:
        """A URDF leaves out the ``least`` inertia that a geared motor gives its link. Without it,
        the solver never settles a grasp: light fingers wander apart, and a light wrist chatters.
        """
        bullet, body = self.bullet, self.robot.body
        mass, _, inertia, *_ = bullet.getDynamicsInfo(body, joint)
        if bullet.getJointInfo(body, joint)[2] != bullet.JOINT_PRISMATIC:
            bullet.changeDynamics(
                body, joint, localInertiaDiagonal=[max(i, least) for i in inertia]
            )
        elif mass < FINGER_DRIVE:
            bullet.changeDynamics(body, joint, mass=FINGER_DRIVE)


def lay_ground(bullet: Bullet, table: Table, visible: bool = True) -> int:
    """Add the table and the floor, and return the table's body."""
    (x0, x1), (y0, y1) = table
    halves = ((x1 - x0) / 2, (y1 - y0) / 2, TABLE_THICKNESS / 2)
    middle = ((x0 + x1) / 2, (y0 + y1) / 2, -TABLE_THICKNESS / 2)
    top = _box(bullet, 0.0, halves, Pose(middle), (0.72, 0.72, 0.72), visible)
    _box(bullet, 0.0, (6, 6, 0.5), Pose((0, 0, FLOOR - 0.5)), (0.35, 0.35, 0.35), visible)
    return top


def _box(
    bullet: Bullet,
    mass: float,
    halves: Sequence[float],
    pose: Pose,
    colour: Vector,
    visible: bool = True,
) -> int:
    shape = bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=halves)
    rgba = [*colour, float(visible)]
    look = bullet.createVisualShape(bullet.GEOM_BOX, halfExtents=halves, rgbaColor=rgba)
    body = bullet.createMultiBody(
        mass, shape, look, pose.position, pose.orientation, useMaximalCoordinates=True
    )
    # Bullet multiplies the coefficients of the two bodies in a contact.
    bullet.changeDynamics(
        body,
        -1,
        lateralFriction=math.sqrt(FRICTION),
        restitution=math.sqrt(RESTITUTION),
        frictionAnchor=1,
        activationState=bullet.ACTIVATION_STATE_ENABLE_SLEEPING,
    )
    return int(body)
