import re
import signal

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("viser")

from browsing import Visitor, serving
from rcl_interfaces.srv import GetParameters
from ros_harness import isolate, system

from blocks_planner.episode.recording import read_recording
from blocks_planner.view.playback import Playback

TASK = "start: [[A], [B]]\ngoal: [[A, B]]"


def steer(visitor):
    visitor.sees("slipped")
    visitor.choose("4×")
    visitor.sees("goal reached")
    visitor.choose("Pause")
    visitor.enter("New goal", "on(A, B)")
    visitor.sees("paused")


def test_the_node_shows_and_steers_a_simulation():
    with system(use_sim_time=True) as ros:
        ros.start("view_node", port=0)
        ros.until(lambda: "http://" in ros.log("view_node"))
        visitor = Visitor(re.search(r"http://\S+", ros.log("view_node"))[0])
        visitor.choose("Drop it now")
        ros.simulate(TASK, speed=1.0)
        steer(visitor)
        assert visitor.label("A") != visitor.label("B")
        client = ros.node.create_client(GetParameters, "sim_node/get_parameters")
        ros.until(client.service_is_ready)
        reply = client.call_async(GetParameters.Request(names=["speed"]))
        ros.until(reply.done)
        assert reply.result().values[0].double_value == 4
        visitor.socket.close()
        assert ros.stop("view_node") == 0


def test_run_has_a_view_and_a_recording_over_ros(tmp_path):
    isolate()
    (scenario := tmp_path / "two.yaml").write_text(TASK)
    flags = "--ros", "--namespace", "viewed", "--view", "--record"
    with serving("run", scenario, *flags, file := tmp_path / "two.mcap") as (process, url):
        visitor = Visitor(url)
        visitor.choose("Drop it now")
        steer(visitor)
        visitor.socket.close()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130, process.stdout.read()
    recording = read_recording(file)
    topics = {event.topic for event in Playback(recording).events}
    assert recording.complete and {"paused", "by hand", "done"} <= topics
