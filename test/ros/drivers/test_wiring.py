import re

import pytest

from blocks_planner.episode.wiring import Port, Wiring, load_wiring
from blocks_planner.errors import InputError
from blocks_planner.motion.profile import load_arm
from blocks_planner.resources import share
from blocks_planner.ros.drivers.nodes import camera_setup, setup_of


@pytest.fixture
def profile(tmp_path):
    def write(text, name="mine.yaml"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return write


def test_a_profile_without_a_ros_section_has_the_standard_names():
    assert load_wiring("default") == Wiring()


@pytest.mark.parametrize("file", sorted((share() / "config" / "arms").glob("*.yaml")), ids=str)
def test_no_shipped_profile_makes_the_nodes_trust_a_simulator(file):
    assert setup_of(file.stem).parameters["trust_simulator"] is False


def test_sections_are_inherited_key_by_key(profile):
    profile("extends: panda\ngripper: {force: 33}\nros: {arm: a/joint_trajectory}", "lab.yaml")
    mine = profile("extends: lab.yaml\ngripper: {speed: 0.03}\nros: {gripper: {action: claw}}")
    assert load_arm(mine).gripper == load_arm("panda").gripper._replace(force=33, speed=0.03)
    assert load_wiring(mine) == Wiring(arm="a/joint_trajectory", gripper=Port("action", "claw"))


def test_a_gripper_that_takes_trajectories_gets_them_directly(profile):
    setup = setup_of(profile("extends: fr3\nros: {gripper: {trajectory: /claw/joint_trajectory}}"))
    assert ("gripper_controller/joint_trajectory", "/claw/joint_trajectory") in setup.remappings


def test_an_action_takes_the_place_of_the_arms_topic(profile):
    setup = setup_of(profile("extends: fr3\nros: {arm: {action: c/follow_joint_trajectory}}"))
    assert setup.parameters["arm_action"] == "c/follow_joint_trajectory"
    assert "arm_controller/joint_trajectory" not in dict(setup.remappings)
    assert "arm_action" not in setup_of("fr3").parameters


def test_a_camera_may_name_each_of_its_topics(profile):
    blocks = "{camera: {colour: /c, depth: /d, info: /i}, colours: {A: red}, size: 0.03}"
    lens = "{lens: {position: [1, 0, 1], rpy: [3, 0, 0]}}"
    setup = camera_setup(profile(f"extends: fr3\nros: {{blocks: {blocks}, cameras: {lens}}}"))
    assert [name for _, name in setup.remappings[:3]] == ["/c", "/d", "/i"]
    assert (setup.parameters["world_frame"], camera_setup("fr3")) == ("base", None)


@pytest.mark.parametrize(
    ("keys", "kinds", "sizes"),
    [
        ("size: 0.03", "block=0.03x0.03x0.03", ""),
        ("kinds: {flat: [0.06, 0.04, 0.02]}", "flat=0.06x0.04x0.02", ""),
        ("kinds: {big: 0.05}, colours: {A: red}, size: 0.03", "big=0.05x0.05x0.05", "A=0.03x"),
    ],
)
def test_a_camera_may_look_for_kinds_of_blocks(profile, keys, kinds, sizes):
    lens = "{lens: {position: [1, 0, 1], rpy: [3, 0, 0]}}"
    mine = profile(f"extends: fr3\nros: {{blocks: {{camera: c, {keys}}}, cameras: {lens}}}")
    parameters = camera_setup(mine).parameters
    assert (parameters["kinds"], parameters["sizes"][:7]) == (kinds, sizes)


def test_a_grasp_reaches_only_a_little_into_the_block_unless_the_profile_says_otherwise(profile):
    text = (share() / "config" / "arms" / "default.yaml").read_text()
    mine = profile(text.replace("squeeze: 0.5", "tolerance: 0.005"))
    assert load_arm(mine).gripper.squeeze == pytest.approx(0.0125)


def test_a_scenario_goes_to_the_nodes_and_may_use_the_profiles_places(profile):
    mine = profile("extends: fr3\nplaces: {bin: [0.4, 0.2]}")
    job = profile("start: [[A]]\ngoal: on(A, bin)", "job.yaml")
    assert setup_of(mine, scenario=job).parameters["scenario"] == job
    with pytest.raises(InputError, match="bin"):
        setup_of("fr3", scenario=job)


def test_tags_are_read_as_typed(profile):
    text = "{tags: /tf, size: 0.05, names: {no: [tag36h11:0, /cube_1], 1: 7}}"
    detector = load_wiring(profile(f"extends: fr3\nros:\n  blocks: {text}")).blocks
    assert detector.names == {"tag36h11:0": "no", "cube_1": "no", "7": "1"}
    assert detector.offset == (0, 0, -0.025)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("arm: c/follow_joint_trajectory", "give c/joint_trajectory"),
        ("arm: {topic: c}", "'topic'"),
        ("blocks: {camera: c, colours: {A: red}}", "lacks the key 'size'"),
        ("blocks: {camera: c, kinds: {can: {diameter: 0.04}}}", "lacks the key 'height'"),
        ("blocks: {camera: c, kinds: {}}", "a size for each kind"),
        ("blocks: {camera: c, kinds: {big: 0.04}, sizes: {A: 0.03}}", "use 'kinds'"),
        ("blocks: {camera: c, size: 0.04, depth_unit: 1000}", "not '1000'"),
        ("blocks: {camera: c, size: 0.04, colours: {big one: red}}", "no name with a space"),
        (
            "{blocks: {camera: c, size: 0.04, colors: {A: red}}, "
            "cameras: {a: {position: [1, 0, 1], rpy: [3, 0, 0]}, "
            "b: {position: [0, 1, 1], rpy: [3, 0, 0]}}}",
            "one entry in ros.cameras",
        ),
        ("blocks: {camera: c/color/image_raw, size: 0.04, colours: {A: red}}", "the prefix of"),
        ("blocks: {markers: m, colours: {A: red}}", "goes with the key 'camera'"),
        ("arm: my controller", "a ROS name"),
        ("gripper_speed: widht", "'width'"),
        ("joint_states: []", "a name or a list"),
        ("griper: {action: a}", "did you mean 'gripper'"),
        ("gripper: {action: a, forward: b}", "exactly one"),
        ("blocks: {tags: /tf}", "'size'"),
        ("blocks: {detections: d, names: {A: a}, sizes: {B: 0.03}}", "unknown block 'B'"),
        ("blocks: {detections: d, size: 40}", "from 0.005 to 0.5"),
        ("blocks: {tags: /tf, size: 0.04}", "'names'"),
        ("blocks: {tags: /tf, size: 0.04, names: {A: t, B: t}}", "already belongs to A"),
        ("blocks: {tags: /tf, size: 0.04, names: {A: t, a: u}}", "differ only in case"),
        ("cameras: {lens: {position: [1, 0, 1]}}", "lacks the key 'rpy'"),
        ("cameras: {lens: {position: [1, 0, 1], rpy: [180, 0, 0]}}", "not '180'"),
    ],
)
def test_a_mistake_is_named_with_its_line(profile, text, words):
    with pytest.raises(InputError, match=rf"mine.yaml:3: .*{re.escape(words)}"):
        setup_of(profile(f"extends: fr3\nros:\n  {text}"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("extends: mine.yaml", "extends itself"),
        ("extends: pandas", "did you mean 'panda'"),
        ("extends: panda\ngripper: {squeeze: 0.002}", "close on nothing"),
        ("extends: fr3", "--urdf FILE"),
        ("urdf: arm.urdf", "lacks the key 'joints'"),
    ],
)
def test_a_wrong_profile_is_refused(profile, text, words):
    with pytest.raises(InputError, match=words):
        load_arm(profile(text))


def test_the_manuals_profiles_are_valid(profile):
    manual = "".join((share() / "docs" / n).read_text() for n in ("real-arms.md", "camera.md"))
    examples = re.findall(r"```yaml\n( *extends:.*?) *```", manual, re.DOTALL)
    assert {load_wiring(profile(text)).blocks.port.kind for text in examples} == {
        "tags",
        "detections",
        "markers",
    }
