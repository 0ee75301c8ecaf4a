"""``calibrate`` as an operator runs it, and the file that it stores."""

import signal
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the ros extra")
pytest.importorskip("mujoco", reason="the stand-in robot needs MuJoCo, from the test extra")

from calibrating import answer, at_second_question
from real_arm_harness import cell

from blocks_planner.cli.main import main
from blocks_planner.episode.calibration_file import store_calibration, stored_calibration
from blocks_planner.errors import InputError
from blocks_planner.motion.profile import load_arm
from blocks_planner.perception.calibration import Calibration
from blocks_planner.perception.cube import from_rpy
from blocks_planner.perception.pose import Pose

FOUND = Calibration(
    (0.42, 0.0), Pose((0.01, -0.02, 0.03), from_rpy(0.1, 0.0, -0.2)), 0.004, (0.001, 0.0), 0, 5e-4
)


def test_a_calibration_is_read_back_until_a_frame_that_it_rests_on_is_edited(tmp_path):
    (profile := tmp_path / "my arm.yaml").write_text("extends: default  # mine\n")
    name = str(profile)
    assert stored_calibration(name, load_arm(name)) is None
    assert store_calibration(name, load_arm(name), FOUND).name == "my arm.calibration.yaml"
    assert profile.read_text() == "extends: default  # mine\n"
    profile.write_text("extends: default\nlatency: 0.1\n")
    read = stored_calibration(name, load_arm(name))
    assert read._replace(camera=FOUND.camera) == FOUND
    assert sum(read.camera, ()) == pytest.approx(sum(FOUND.camera, ()), abs=1e-6)
    profile.write_text("extends: default\nbase: {position: [0, 0, 0.004]}\n")
    with pytest.raises(InputError, match="calibrate again"):
        stored_calibration(name, load_arm(name))


def test_a_built_in_profile_has_nowhere_to_store_it(capsys):
    assert main(["calibrate", "fr3"]) == 2
    assert "extends: fr3" in capsys.readouterr().err


def test_nothing_moves_before_the_second_answer_and_ctrl_c_keeps_the_grip_and_the_old_file():
    with cell() as acme:
        file = store_calibration(acme.profile, load_arm(), FOUND)
        before = file.read_text()
        acme.start_robot("start: [[A]]\ngoal: ontable(A)")
        process = at_second_question(acme)
        assert acme.truth()["held"] == "A" and not acme.truth()["moving"]
        answer(process, "")
        acme.ros.until(lambda: acme.truth()["moving"])
        process.send_signal(signal.SIGINT)
        assert acme.ros.exit_status("calibrate") == 130
        process.stdin.close()
        acme.ros.until(lambda: not acme.truth()["moving"])
        assert (acme.truth()["held"], Path(file).read_text()) == ("A", before)
