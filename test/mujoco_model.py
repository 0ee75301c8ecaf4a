"""An arm's URDF, a table and cubes as a MuJoCo model. It reads the URDF for itself."""

import xml.etree.ElementTree as ET

import mujoco
import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from blocks_planner.errors import InputError

STEP = 0.002
"""Seconds. Contacts are as stiff as this allows."""
TOOL_STIFFNESS = 15e3
"""N/m, downwards, in the middle of the region: that of a position-controlled collaborative arm.

The shoulder and the elbow each give half of the yield, on a lever of about the tool's distance.
A smaller joint has a smaller gear, so it is softer in proportion to its rated torque.
Where friction keeps the tool from also yielding sideways, a press is several times as stiff.
"""
ROTOR = 0.0025
"""kg m² of rotor inertia behind the gear, for each N m of rated torque."""
LINK_RADIUS = 0.1
"""Metres: a link whose URDF gives no real inertia is taken for a ball of at most this size."""
FINGER_DRIVE, FINGER_YIELD = 0.5, 0.001
"""The kg that a finger's drive adds, and the metres of error at which it has its full force."""
CUBE_MASS = 0.05
WOOD, RUBBER = 0.5, 1.0
"""Coefficients of friction: between cubes and the table, and of the fingers."""
PAD, PAD_DEPTH = 0.018, 0.001
"""Metres: a pad's length from the fingertip, and how far it stands out from the finger."""
ARM_GROUP = 1
_ARM_GEOM = {"contype": 1, "conaffinity": 0, "group": ARM_GROUP}


def build(arm, table, cubes):
    """``table`` is a position and a ``Rotation``. ``cubes`` gives each name those and an edge.

    The sensors are net contact forces: of the arm on the table and on each cube, and then of each
    finger on each cube. The actuators are the arm's joints, and then the fingers.
    """
    robot, root = ET.fromstring(arm.urdf), ET.Element("mujoco")
    _add(root, "compiler", angle="radian", balanceinertia="true")
    # Pyramidal cones, or a low impratio, let a gripped cube creep out of the fingers.
    _add(root, "option", timestep=STEP, integrator="implicitfast", cone="elliptic", impratio=10)
    stiff = {"solref": (2 * STEP, 1), "solimp": (0.99, 0.99, 0.001)}
    defaults = _add(root, "default")
    _add(defaults, "geom", friction=WOOD, **stiff)
    _add(defaults, "equality", **stiff)
    # A joint whose friction was as soft as MuJoCo's default would creep, and not stick.
    sticking = {"solreffriction": stiff["solref"], "solimpfriction": (0.9999, 0.9999, 0.001)}
    _add(defaults, "joint", solreflimit=stiff["solref"], solimplimit=stiff["solimp"], **sticking)
    _add(root, "asset")
    world = _add(root, "worldbody")

    children = {joint.find("child").get("link") for joint in robot.findall("joint")}
    (base,) = (link for link in robot.findall("link") if link.get("name") not in children)
    _link(root, robot, arm, base, _add(world, "body", **_frame_of(arm.base)))
    top = _add(world, "body", name="table", **_frame(*table))
    _add(top, "geom", type="plane", size=(2, 2, 0.1))
    for name, (position, turn, edge) in cubes.items():
        body = _add(world, "body", name=f"cube {name}", **_frame(position, turn))
        _add(body, "freejoint", name=f"cube {name}")
        _add(body, "geom", type="box", size=[edge / 2] * 3, mass=CUBE_MASS)

    joints = {joint.get("name"): joint for joint in robot.findall("joint")}
    fingers = [name for name, joint in joints.items() if _is_finger(joint, arm)]
    if [joints[name].get("type") for name in fingers] != ["prismatic"] * 2:
        raise InputError("the stand-in needs a gripper with two sliding fingers")
    _add(_add(root, "equality"), "joint", joint1=fingers[0], joint2=fingers[1])
    rated = np.array([float(joints[name].find("limit").get("effort")) for name in arm.joints])
    gains = 2 * TOOL_STIFFNESS * arm.region.best**2 * rated / rated.max()
    motors = _add(root, "actuator")
    for name, gain in zip(arm.joints, gains, strict=True):
        _add(motors, "position", joint=name, kp=gain, dampratio=1)
    for name in fingers:
        _add(motors, "position", joint=name, kp=arm.gripper.force / FINGER_YIELD, dampratio=1)

    sensors, net = _add(root, "sensor"), {"data": "force", "reduce": "netforce"}
    bodies = [f"cube {name}" for name in cubes]
    for body in ("table", *bodies):
        _add(sensors, "contact", subtree1=base.get("name"), body2=body, **net)
    for name in fingers:
        for body in bodies:
            finger = joints[name].find("child").get("link")
            _add(sensors, "contact", body1=finger, body2=body, **net)
    return mujoco.MjModel.from_xml_string(ET.tostring(root, "unicode"))


def _add(parent, tag, **attributes):
    words = {key: " ".join(map(str, np.ravel(value))) for key, value in attributes.items()}
    return ET.SubElement(parent, tag, words)


def _numbers(element, key, default):
    return np.array((default if element is None else element.get(key, default)).split(), float)


def _frame(position, turn):
    return {"pos": position, "quat": np.roll(turn.as_quat(), 1)}


def _frame_of(pose):
    return _frame(pose.position, Rotation.from_quat(pose.orientation))


def _origin(element):
    origin = element.find("origin")
    turn = Rotation.from_euler("xyz", _numbers(origin, "rpy", "0 0 0"))
    return _numbers(origin, "xyz", "0 0 0"), turn


def _is_finger(joint, arm):
    return joint.get("name") == arm.gripper.joint or joint.find("mimic") is not None


def _link(root, robot, arm, link, body, opening=None):
    """Fill in ``body`` and all beyond it. ``opening`` is the way that a finger opens."""
    name, inertial = link.get("name"), link.find("inertial")
    body.set("name", name)
    if inertial is not None and (mass := float(inertial.find("mass").get("value"))):
        (position, turn), moments = _origin(inertial), inertial.find("inertia")
        tensor = [[float(moments.get("i" + min(a + b, b + a))) for a in "xyz"] for b in "xyz"]
        tensor = turn.as_matrix() @ tensor @ turn.as_matrix().T
        if np.ptp(tensor.diagonal()) == 0:
            # A placeholder: PyBullet's Panda has 0.1 kg m² everywhere, even in a finger.
            tensor = np.eye(3) * min(tensor[0, 0], 0.4 * mass * LINK_RADIUS**2)
        entries = tensor[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
        _add(body, "inertial", pos=position, mass=mass, fullinertia=entries)
        body.set("gravcomp", "1")
    for collision in link.findall("collision"):
        _shape(root, body, collision, opening)
    if name == arm.tool_link:
        _add(body, "site", name="tool", **_frame_of(arm.tool))
    for joint in robot.findall("joint"):
        if joint.find("parent").get("link") == name:
            child = robot.find(f"link[@name='{joint.find('child').get('link')}']")
            beyond = _add(body, "body", **_frame(*_origin(joint)))
            axis = _numbers(joint.find("axis"), "xyz", "1 0 0")
            if joint.get("type") != "fixed":
                _joint(beyond, joint, axis, arm)
            _link(root, robot, arm, child, beyond, axis if _is_finger(joint, arm) else None)


def _joint(body, joint, axis, arm):
    limit = joint.find("limit")
    if _is_finger(joint, arm):
        rated, keys = arm.gripper.force, {"type": "slide", "armature": FINGER_DRIVE}
    else:
        rated = float(limit.get("effort"))
        keys = {"armature": ROTOR * rated, "actuatorgravcomp": "true"}
    if joint.get("type") != "continuous":
        keys["range"] = limit.get("lower"), limit.get("upper")
    _add(body, "joint", name=joint.get("name"), axis=axis, actuatorfrcrange=(-rated, rated), **keys)


def _shape(root, body, collision, opening):
    (position, turn), (shape,) = _origin(collision), collision.find("geometry")
    keys = _ARM_GEOM if opening is None else _ARM_GEOM | {"friction": RUBBER, "priority": 1}
    if shape.tag != "mesh":
        size = {
            "box": _numbers(shape, "size", "0") / 2,
            "cylinder": (float(shape.get("radius", 0)), float(shape.get("length", 0)) / 2),
            "sphere": shape.get("radius"),
        }[shape.tag]
        _add(body, "geom", type=shape.tag, size=size, **_frame(position, turn), **keys)
        return
    mesh = trimesh.load(shape.get("filename"), force="mesh", skip_materials=True)
    points = position + turn.apply(mesh.convex_hull.vertices * _numbers(shape, "scale", "1 1 1"))
    if opening is not None:
        # Two boxes meet in a patch, which holds a cube against turning. The hull is set back.
        face = (points @ opening).min()
        tip = points[points[:, 2] > points[:, 2].max() - PAD]
        pad = tip - np.outer(np.maximum(tip @ opening - face - 4 * PAD_DEPTH, 0), opening)
        low, high = pad.min(axis=0), pad.max(axis=0)
        low[2] = high[2] - PAD
        _add(body, "geom", type="box", pos=(low + high) / 2, size=(high - low) / 2, **keys)
        points = points + np.outer(np.maximum(face + PAD_DEPTH - points @ opening, 0), opening)
    assets = root.find("asset")
    name = f"hull {len(assets)}"
    _add(assets, "mesh", name=name, vertex=points, maxhullvert=100)
    _add(body, "geom", type="mesh", mesh=name, **keys)
