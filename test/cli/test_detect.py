import json
import math

import numpy as np
import pytest
from camera_scenes import ABOVE, studio, tower
from PIL import Image

from blocks_planner.cli.main import main
from blocks_planner.perception.cube import tilt_and_yaw
from blocks_planner.perception.pose import Pose

LENS = "--intrinsics 700 700 159.5 119.5"
USUAL = f"c.png d.png {LENS} --size 0.04 0.08x0.04x0.02"
PLANK = (0.08, 0.04, 0.02)


@pytest.fixture(scope="module")
def images():
    stage, poses = studio("default"), tower("AB", 0.52, 0.0, 0.3) | {"C": Pose((0.5, 0.12, 0.01))}
    stage.arrange(poses, {"C": PLANK}, {"A": (0, 1, 0), "B": (0.9, 0.1, 0.1), "C": (0.1, 0.1, 0.1)})
    return stage.shoot(ABOVE)[1:]


@pytest.fixture
def folder(images, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    colour, depth = images
    Image.fromarray(colour).save("c.png")
    np.save("metres.npy", depth)
    rough = np.random.default_rng(0).uniform(0.3, 3, depth.shape)
    files = {"d": depth, "quarters": 4 * depth, "half": depth[::2, ::2], "rough": rough}
    for name, values in (files | {"none": 0 * depth}).items():
        Image.fromarray(np.rint(1000 * values).astype(np.uint16)).save(f"{name}.png")
    (tmp_path / "text.png").write_text("no image")
    (tmp_path / "text.npy").write_text("no array")
    return tmp_path


@pytest.fixture
def detect(capsys):
    def run(*words):
        assert main(["detect", *map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("depth", ["d.png", "metres.npy", "quarters.png --depth-unit 0.00025"])
def test_a_tower_and_a_plank_from_above(folder, detect, depth):
    found = detect(*USUAL.replace("d.png", depth).split())
    assert {"on(red1, block1)", "ontable(block1)", "ontable(black1)"} < set(found["atoms"])
    facts = {
        name: (block["colour"], tuple(block["size"]), block["seen"], block["position"][2])
        for name, block in found["blocks"].items()
    }
    assert facts == {
        "red1": ("red", (0.04,) * 3, True, pytest.approx(0.06, abs=5e-4)),
        "block1": (None, (0.04,) * 3, False, pytest.approx(0.02, abs=5e-4)),
        "black1": ("black", PLANK, True, pytest.approx(0.01, abs=5e-4)),
    }
    assert found["camera"]["position"][2] == pytest.approx(0.9, abs=0.001)


def test_a_crop_leaves_blocks_out_and_pixels_are_of_the_whole_image(folder, detect):
    blocks = detect(*USUAL.split(), "--crop", 210, 40, 320, 200)["blocks"]
    assert list(blocks) == ["black1"]
    assert math.dist(blocks["black1"]["pixel"], ABOVE.project([(0.5, 0.12, 0.02)])[0]) < 1


def test_the_picture_outlines_the_blocks_and_replaces_no_file_unasked(folder, images, capsys):
    words = ["detect", *USUAL.split(), "--picture", "out.png"]
    assert main(words) == 0
    assert "on(red1, block1)" in capsys.readouterr().out
    drawn = (np.array(Image.open("out.png")) != images[0]).any(axis=2)
    assert drawn[ABOVE.window([(0.46, 0.1, 0.02), (0.54, 0.14, 0.02)])].sum() > 100
    assert not drawn[:, :100].any()
    assert (main(words), main([*words, "--overwrite"])) == (2, 0)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("d.png", "quarters.png", "another unit, which --depth-unit sets"),
        ("d.png", "d.png --depth-unit 1000", "--depth-unit is in metres"),
        ("d.png", "half.png", "320x240 and the depth 160x120"),
        ("d.png", "none.png", "no table"),
        ("d.png", "rough.png", "no table"),
        ("d.png", "gone.png", "gone.png: No such file"),
        ("d.png", "text.png", "text.png is no image"),
        ("d.png", "text.npy", "text.npy is no NumPy array"),
        ("d.png", "c.png", "c.png holds no depths"),
        ("c.png d.png", "d.png c.png", "the colour image comes first"),
        ("0.04 ", "40 ", "--size 40"),
        ("--size 0.04 0.08x0.04x0.02", "", "say what to look for"),
        ("d.png", "d.png --cylinder 0.05", "diameter, height"),
        ("d.png", "d.png --joints 0", "go with --arm"),
        ("d.png", "d.png --arm default --joints 0 1", "one for each of"),
        ("d.png", "d.png --arm default", "does not show the arm"),
        ("700 700", "0 nan", "two focal lengths"),
        ("700 159.5", "500 159.5", "two focal lengths"),
        ("159.5", "640", "another resolution"),
        ("d.png", "d.png --crop 0 0 640 480", "part of the 320x240 image"),
        ("d.png", "d.png --picture out.txt", ".png or a .jpg"),
    ],
)
def test_bad_input_is_named(folder, capsys, old, new, words):
    assert main(["detect", *USUAL.replace(old, new).split()]) == 2
    assert words in capsys.readouterr().err


def test_json_without_blocks_comes_with_advice(folder, capsys):
    assert main(["detect", *f"c.png d.png {LENS} --size 0.2 --json".split()]) == 0
    out, err = capsys.readouterr()
    assert not json.loads(out)["blocks"] and "--depth-unit" in err


def test_the_arm_gives_the_cameras_pose_and_the_blocks_places(tmp_path, detect):
    stage = studio("default")
    stage.arrange(tower("A", 0.42, 0.1))
    camera, colour, depth = stage.shoot(flawed=True)
    Image.fromarray(colour).save(tmp_path / "c.png")
    np.save(tmp_path / "d.npy", depth)
    lens = "--intrinsics", *camera.focal, *camera.centre
    found = detect(
        tmp_path / "c.png", tmp_path / "d.npy", *lens, "--size", 0.04, "--arm", "default"
    )
    assert math.dist(found["camera"]["position"], camera.pose.position) < 0.02
    (block,) = found["blocks"].values()
    assert math.dist(block["position"], (0.42, 0.1, 0.02)) < 0.01


def test_the_cubes_in_real_frames(reference, detect):
    """The labels are model-labelled, and good to about 4 pixels."""
    frames = reference / "frames"
    tops = found = 0
    for frame in json.loads((frames / "labels.json").read_text()):
        name, labels = frame["name"], frame["blocks"]
        blocks = detect(
            *(frames / f"{name}.jpg", frames / f"{name}.png"),
            *("--intrinsics", *frame["intrinsics"]),
            *("--size", *frame["sizes"]),
            *("--crop", *frame["crop"]),
        )["blocks"].values()
        seen = [block for block in blocks if block["seen"]]
        for label in (label for label in labels if label["pixel"]):
            match = next((block for block in seen if is_as_labelled(block, label)), None)
            tops, found = tops + 1, found + bool(match)
            seen = [block for block in seen if block is not match]
        assert not seen, f"false blocks in {name}"
        covered = [label["size"] for label in labels if not label["pixel"]]
        inferred = [block["size"][0] for block in blocks if not block["seen"]]
        assert sorted(inferred) == sorted(covered), name
    assert found >= 0.97 * tops > 0


def is_as_labelled(block, label):
    return (
        block["size"] == [label["size"]] * 3
        and math.dist(block["pixel"], label["pixel"]) <= 10
        and abs(block["position"][2] - label["size"] / 2 - label["bottom"]) <= 0.006
        and tilt_and_yaw(block["orientation"])[0] <= math.radians(3)
    )
