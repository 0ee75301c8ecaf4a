import re
import signal

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("viser")

from browsing import Visitor, serving
from ros_harness import isolate, system

from blocks_planner.episode.recording import read_recording
from blocks_planner.view.playback import Playback


def drop_and_recover(visitor):
    visitor.choose("Pause")
    visitor.sees("paused")
    visitor.choose("Drop it now")
    visitor.choose("1×")
    visitor.choose("Resume")
    visitor.sees("slipped")
    visitor.choose("2×")
    visitor.sees("goal reached")


def test_the_node_shows_and_steers_a_simulation():
    with system(use_sim_time=True) as ros:
        ros.start("view_node", port=0)
        ros.until(lambda: "http://" in ros.log("view_node"))
        visitor = Visitor(re.search(r"http://\S+", ros.log("view_node"))[0])
        ros.simulate("start: [[A], [B]]\ngoal: [[A, B]]", speed=0.5)
        visitor.sees("executing")
        drop_and_recover(visitor)
        assert {label["props"]["text"] for label in visitor.made("LabelMessage")} >= {"A", "B"}
        visitor.socket.close()
        assert ros.stop("view_node") == 0


def test_run_has_a_view_and_a_recording_over_ros(tmp_path):
    isolate()
    (scenario := tmp_path / "two.yaml").write_text("start: [[A], [B]]\ngoal: [[A, B]]")
    flags = "--ros", "--namespace", "viewed", "--speed", "0.5", "--view", "--record"
    with serving("run", scenario, *flags, file := tmp_path / "two.mcap") as (process, url):
        visitor = Visitor(url)
        visitor.sees("executing")
        drop_and_recover(visitor)
        assert any("stays open" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0, process.stdout.read()
    topics = [event.topic for event in Playback(read_recording(file)).events]
    assert {"paused", "by hand", "done"} <= set(topics)
