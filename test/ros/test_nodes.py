"""The four nodes as separate processes."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the ros extra")

from builtin_interfaces.msg import Time
from rclpy.node import Node
from ros_harness import isolate, system
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker, MarkerArray

from blocks_planner.control.messages import (
    ArmCommand,
    Dispatch,
    Joints,
    Outcome,
    Plan,
    Poses,
    Request,
    Simulated,
    Status,
    Verdict,
)
from blocks_planner.episode.wiring import JOINTS
from blocks_planner.motion.profile import load_arm
from blocks_planner.perception.pose import Pose
from blocks_planner.perception.scene import ground
from blocks_planner.ros.conversions import seconds
from blocks_planner.ros.health import every
from blocks_planner.ros.process import in_namespace
from blocks_planner.ros.sim_node import MEDDLE
from blocks_planner.ros.topics import LATCHED
from blocks_planner.sim.simulator import Meddle

APART = "start: [[A], [B], [C]]\ngoal: [[A, B, C]]"


def atoms(ros):
    poses = ros.last(Poses)
    return set(map(str, ground(poses.poses, poses.size).atoms))


def collect(ros, kind, topic, qos=20):
    heard = []
    ros.node.create_subscription(kind, topic, heard.append, qos)
    return heard


def restart(ros, name):
    ros.stop(name, signal.SIGKILL)
    ros.start(name)


def test_bare_nodes_recover_from_a_drop_by_a_replan():
    with system() as ros:
        ros.watch(Verdict, Poses)
        sent = collect(ros, JointTrajectory, "arm_controller/joint_trajectory")
        drawn = collect(ros, MarkerArray, "markers", LATCHED)
        ros.start("sim_node", scenario="sussman_drop")
        ros.start("executor_node", "monitor_node", "planner_node")
        assert ros.reach("goal_reached").replans == 1
        assert {"on(A, B)", "on(B, C)"} <= atoms(ros)
        [replan] = [verdict for verdict in ros.heard[Verdict] if verdict.decision == "replan"]
        assert "on(C, B)" in replan.unexpected
        assert "ontable(C)" in replan.missing
        assert len(sent) >= 8
        for trajectory in sent:
            times = [seconds(point.time_from_start) for point in trajectory.points]
            assert seconds(trajectory.header.stamp) == 0 < times[0]
            assert times == sorted(set(times))
            assert list(trajectory.points[-1].velocities) == [0] * 6
        shapes = {(marker.ns, marker.type) for array in drawn for marker in array.markers}
        assert {("goal", Marker.CUBE), ("next move", Marker.ARROW)} <= shapes
        assert [ros.stop(name, signal.SIGINT) for name in ros.processes] == [0] * 4


def test_the_operator_commands_and_the_simulator_services():
    with system() as ros:
        ros.watch(Outcome, Poses, Dispatch)
        ros.simulate("start: [[A], [B], [C]]\ngoal: ontable(A)")
        ros.reach("goal_reached")
        assert ros.call("sim/drop").message == "the gripper holds no block"
        refused = ros.command("goal", "on(A,", "A)")
        assert refused.returncode == 2
        assert "impossible" in refused.stdout
        assert ros.command("resume").returncode == 2

        assert ros.command("pause").returncode == 0
        assert ros.operator.send_goal("[[a, b, c]]").status == "paused"
        ros.until(lambda: ros.last(Status).reason == "next: (from-table B A)")
        assert not any(dispatch.order.do == "move" for dispatch in ros.heard[Dispatch])
        assert ros.command("step").returncode == 0
        ros.until(lambda: ros.last(Status).reason == "next: (from-table C B)")
        status = json.loads(ros.command("status", "--json").stdout)
        assert (status["status"], status["step"], status["steps"]) == ("paused", 1, 2)

        ros.call("resume")
        ros.phase("carry")
        ros.call("cancel")
        ros.until(lambda: ros.last(Outcome).state == "done")
        assert (ros.reach("cancelled").holding, ros.last(Outcome).holding) == ("C", "C")
        assert ros.call("sim/drop").success

        goal_id = ros.last(Status).goal_id
        assert ros.call("sim/reset").success
        ros.until(lambda: ros.last(Status).goal_id > goal_id)
        assert ros.reach("goal_reached").goal == "ontable(A)"
        assert "ontable(B)" in atoms(ros)
        ros.send(Meddle("put", "C", (0.42, 0.3)), MEDDLE)
        ros.until(lambda: abs(ros.last(Poses).poses["C"].position[1] - 0.3) < 0.001)
        done = ros.command("goal", "--wait", "on(C, A)")
        assert done.returncode == 0, done
        assert "(from-table C A)" in done.stdout and "the goal holds" in done.stdout
        assert "on(C, A)" in atoms(ros)


def test_each_node_may_be_killed_with_a_block_in_the_hand():
    with system() as ros:
        ros.watch(Outcome, Poses)
        ros.simulate("start: [[A], [B], [C], [D]]\ngoal: [[A, B, C, D]]")
        ros.phase("carry")
        ros.stop("planner_node", signal.SIGKILL)
        restart(ros, "executor_node")
        ros.until(lambda: ros.last(Status).step == 1)
        ros.start("planner_node")
        ros.phase("carry")
        restart(ros, "monitor_node")
        ros.until(lambda: "on(D, C)" in atoms(ros))
        ros.reach("goal_reached")
        assert {"on(B, A)", "on(C, B)", "on(D, C)"} <= atoms(ros)


def test_a_restart_neither_ends_a_pause_nor_revives_a_goal():
    def moves(ros):
        return {dispatch.step_id for dispatch in ros.heard[Dispatch] if dispatch.order.do == "move"}

    def survives(ros, name):
        ros.until(lambda: ros.last(Outcome).status.status == name)
        serial = ros.last(Status).serial
        restart(ros, "monitor_node")
        ros.until(lambda: ros.last(Status).serial > serial + 1008)
        return ros.last(Status).status == name

    with system() as ros:
        ros.watch(Outcome, Dispatch)
        ros.simulate(APART, speed=0.5)
        ros.until(lambda: moves(ros))
        ros.call("pause")
        assert survives(ros, "paused")
        before = moves(ros)
        ros.call("cancel")
        ros.call("resume")
        assert survives(ros, "cancelled")
        assert moves(ros) == before
        assert max(before) < 1000  # None of them came from the second monitor.
        ros.start("executor_node")
        assert ros.exit_status("executor_node") == 2
        assert "another executor_node is running" in ros.log()


def test_a_twin_that_finds_the_first_executor_late_brakes_and_leaves():
    with system() as ros:
        ros.watch(ArmCommand, Joints)
        claims = collect(ros, Time, "claims/executor", LATCHED)
        ros.simulate(APART, speed=0.5)
        end = ros.last(ArmCommand).positions[-1]
        earlier = Time(sec=claims[0].sec - 1)
        ros.publisher("claims/executor", Time, LATCHED, subscribers=2).publish(earlier)
        assert ros.exit_status("executor_node") == 2
        # Both the trajectory and its brake may be sent more than once.
        ros.until(lambda: ros.last(ArmCommand).positions[-1] != pytest.approx(end, abs=0.05))


@pytest.mark.parametrize(
    ("name", "number"), [("executor_node", signal.SIGTERM), ("monitor_node", signal.SIGINT)]
)
def test_a_signal_brakes_the_arm_first(name, number):
    with system() as ros:
        ros.watch(ArmCommand, Joints)
        ros.simulate("reversal", speed=0.4)
        # Only a trajectory that comes once both topics are connected is heard from its start.
        ros.joints()
        stale = ros.last(ArmCommand)
        ros.until(lambda: (last := ros.last(ArmCommand)) is not stale and last.times[-1] > 0.6)
        end, start = ros.last(ArmCommand).positions[-1], ros.joints()[:6]
        ros.until(lambda: ros.joints()[:6] != pytest.approx(start, abs=0.02))  # under way
        assert ros.stop(name, number) == 0
        ros.until(lambda: ros.last(ArmCommand).positions[-1] != end)

        def at_the_stop():  # A held block bends the wrist by 0.002 rad.
            return ros.joints()[:6] == pytest.approx(ros.last(ArmCommand).positions[-1], abs=0.005)

        ros.until(at_the_stop)
        assert ros.joints()[:6] != pytest.approx(end, abs=0.05)


def test_a_pause_answers_once_the_arm_is_braking_or_says_that_it_is_not():
    with system() as ros:
        ros.watch(Outcome)
        ros.simulate(APART, speed=0.5)
        ros.phase("carry")
        executor = ros.processes["executor_node"]
        executor.send_signal(signal.SIGSTOP)
        try:
            unheard = ros.command("pause")
        finally:
            executor.send_signal(signal.SIGCONT)
        assert unheard.returncode == 1
        assert "has not confirmed" in unheard.stderr
        ros.until(lambda: ros.last(Status).stopped)
        answer = ros.call("pause")
        assert (answer.success, answer.message) == (True, "paused")

        refused = ros.command("goal", "--wait", "on(A, Z)")
        assert (refused.returncode, "unknown block 'Z'" in refused.stdout) == (2, True)
        ros.call("resume")
        assert ros.reach("goal_reached").goal == "on(C, B), on(B, A), ontable(A)"


def test_a_long_search_can_be_cancelled_or_ended():
    blocks = ", ".join(f"b{i}" for i in range(12))
    hard = f"start: {[[f'b{i}', f'b{i + 6}'] for i in range(6)]}\ngoal: [[{blocks}]]"
    with system(planner="bfs") as ros:
        ros.watch(Plan)
        ros.simulate(hard, speed=1.0)
        # The planner goes on answering while its worker searches.
        ros.until(lambda: ros.heard[Plan])
        assert ros.call("cancel").message == "cancelled"
        assert {plan.status for plan in ros.heard[Plan]} == {"searching"}
        goal_id = ros.operator.send_goal(f"[[{blocks}]]").goal_id
        ros.until(lambda: ros.last(Plan).goal_id == goal_id)
        assert ros.stop("planner_node", signal.SIGINT) == 0


def test_a_request_from_before_the_announcement_is_answered_after_it():
    def solved(*first):
        frame = Poses(0.0, {"A": Pose((0.4, 0.0, 0.02), (0.0, 0.0, 0.0, 1.0))}, 0.04)
        for message in (*first, frame, Request(1, 2, "ontable(A)")):
            ros.send(message)
        return ros.operator.until(lambda: "solved" in [p.status for p in ros.heard[Plan]], 0.05)

    with system(simulation=True) as ros:
        ros.watch(Plan)
        ros.start("planner_node")
        assert not any(solved() for _ in range(20))
        announcement = Simulated("default", load_arm("default").table)
        assert any(solved(announcement) for _ in range(400))


def test_a_command_says_what_the_monitor_waits_for():
    with system(arm="ur5e_2f85") as ros:
        ros.start("monitor_node")
        ros.problem("robot_description", "waiting for the URDF")
        run = ros.command("status")
        assert run.returncode == 1
        assert "not ready" in run.stderr and "waiting for the URDF" in run.stderr


def test_the_simulator_offers_no_goal_to_a_real_arm_whose_drivers_have_other_names():
    with system() as ros:
        goals = []
        ros.node.create_subscription(String, "goal", goals.append, 1)
        ros.node.create_publisher(JointState, JOINTS, 1)  # As that arm's bridge_node does.
        ros.start("sim_node")
        ros.until(lambda: "because the bridge_node of a real arm is running" in ros.log())
        assert not ros.operator.until(lambda: goals, 1.0)


def test_the_simulator_keeps_away_from_a_real_arm():
    with system() as ros:
        ros.watch(Poses)
        joints = ros.node.create_publisher(JointState, "joint_states", 5)
        state = JointState(name=["base_yaw"], position=[0.0])
        arm = every(ros.node, 0.02, lambda: joints.publish(state))
        # On a busy machine discovery can outlast the start. The simulator must then stop instead.
        for attempt in range(1, 4):
            ros.heard[Poses].clear()
            ros.start("sim_node")
            ros.until(lambda n=attempt: ros.log().count("a robot that is not the simulator") >= n)
            if "will not start" in ros.log():
                break
            ros.processes["sim_node"].terminate()
            ros.exit_status("sim_node")
        assert ros.exit_status("sim_node") == 2
        assert "will not start, because a robot that is not the simulator" in ros.log()
        assert not ros.heard[Poses]

        arm.cancel()
        ros.start("sim_node")
        ros.publisher("sim/meddle", String).publish(String(data="{"))
        ros.publisher("arm_controller/joint_trajectory", JointTrajectory).publish(JointTrajectory())
        ros.problem("sim/meddle: ignored")
        ros.problem("a trajectory was rejected")
        ros.last(Poses)
        controller = Node("arm_controller", namespace=ros.namespace)
        controller.create_subscription(JointTrajectory, "~/joint_trajectory", print, 1)
        ros.problem("stopped, because the node arm_controller listens")
        controller.destroy_node()
        frames = len(ros.heard[Poses])
        ros.until(lambda: len(ros.heard[Poses]) > frames + 5)


def test_run_gives_the_same_report_over_ros(tmp_path):
    isolate()
    (file := tmp_path / "one.yaml").write_text("start: [[no], [on], ['1']]\ngoal: [[no, on]]")
    command = [sys.executable, "-m", "blocks_planner", "run", str(file), "--json"]
    over_ros = ["--ros", "--speed", "2", "--namespace", "run"]
    runs = [subprocess.run(command + more, capture_output=True) for more in ([], over_ros)]
    assert [(run.returncode, run.stderr) for run in runs] == [(0, b"")] * 2
    alone, together = (json.loads(run.stdout) for run in runs)
    assert alone.keys() == together.keys()
    assert [together[key] for key in ("status", "moves", "replans")] == ["goal_reached", 1, 0]
    for name, pose in alone["blocks"].items():
        assert together["blocks"][name]["position"] == pytest.approx(pose["position"], abs=0.003)


def test_a_node_does_not_outlive_its_launcher():
    launcher = (
        "import sys, time; from blocks_planner.ros.episode import child\n"
        "with child('planner_node', sys.argv[1:]): time.sleep(100)"
    )
    with system() as ros:
        command = [sys.executable, "-c", launcher, *in_namespace(ros.namespace)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as parent:
            assert "ready" in parent.stderr.readline()
            parent.kill()
            assert "Traceback" not in parent.stderr.read()  # The node holds the pipe open.


def test_a_node_receives_nothing_through_shared_memory():
    """Fast DDS maps a port's segment for each locator that listens there."""
    with system() as ros:
        ros.simulate(APART)
        ros.reach("executing")
        maps = Path(f"/proc/{ros.processes['executor_node'].pid}/maps").read_text()
        assert "rmw" in maps and not re.search(r"/dev/shm/fast\w+_port", maps)
