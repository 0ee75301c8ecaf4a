import json
import signal
import subprocess
import sys
from functools import partial

import pytest

pytest.importorskip("rclpy")

from rclpy.node import Node
from ros_harness import system

from blocks_planner.control.messages import Poses, Status
from blocks_planner.episode.recording import read_recording
from blocks_planner.ros.executables import MACHINES
from blocks_planner.ros.health import REPORTS, Health, every


def has_heard_all(path):
    entries = read_recording(path).entries if path.exists() else {}
    return entries.get(Poses) and entries.get(Status)


def test_the_commands_move_a_running_system_and_the_recorder_keeps_it(tmp_path):
    with system() as ros:
        ros.simulate("start: [[A], [B]]\ngoal: on(A, B)")
        ros.start("recorder_node", record=str(tmp_path / "run.mcap"))
        ros.reach("goal_reached")
        assert json.loads(ros.command("speed", "80%", "--json").stdout)["speed"] == 0.8
        assert ros.command("speed", "3").returncode == 2
        for do in ("home", "close", "open"):
            result = ros.command(do, "--json")
            assert result.returncode == 0, result
            assert json.loads(result.stdout)["manual"]["do"] == do
        ros.until(lambda: has_heard_all(tmp_path / "run.mcap"))
        assert ros.stop("recorder_node") == 0
    recording = read_recording(tmp_path / "run.mcap")
    assert recording.complete and recording.entries[Poses] and recording.entries[Status]


def test_a_pause_on_standby_brakes_on_enter_and_on_ctrl_c():
    with system() as ros:
        ros.simulate("reversal", speed=0.5)
        ros.reach("executing")
        words = [sys.executable, "-m", "blocks_planner", "pause", "--standby"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*words, "--namespace", ros.namespace], **pipes) as process:
            try:
                assert any("Enter pauses" in line for line in process.stdout)
                assert not ros.operator.until(lambda: ros.last(Status).paused, 0.5)
                print(file=process.stdin, flush=True)
                ros.until(lambda: ros.last(Status).paused and ros.last(Status).stopped)
                ros.call("resume")
                ros.reach("executing")
                process.send_signal(signal.SIGINT)
                ros.reach("paused")
                assert process.wait(20) == 0
            finally:
                process.kill()


def test_status_waits_for_the_bridge_which_reports_after_the_machines():
    with system() as ros:
        nodes = [Node(name, namespace=ros.namespace) for name in (*MACHINES, "bridge_node")]
        try:
            *machines, bridge = map(Health, nodes)
            ends = partial(ros.node.get_publishers_info_by_topic, REPORTS)
            ros.until(lambda: len([e for e in ends() if e.node_namespace == ros.namespace]) == 4)
            bridge.complain("gripper", "its controller is inactive")
            every(ros.node, 0.05, lambda: [health._report() for health in machines])
            every(ros.node, 0.8, bridge._report)
            ros.operator.diagnose()
            assert ros.operator.problems() == ["gripper: its controller is inactive"]
        finally:
            for node in nodes:
                node.destroy_node()
