import re
import signal

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("viser")

from browsing import Visitor, browser, chromium, new_page, press, says, serving
from rcl_interfaces.srv import GetParameters
from ros_harness import isolate, system
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from blocks_planner.control.messages import Outcome, Status
from blocks_planner.episode.recording import read_recording
from blocks_planner.ros.images import PICTURE, to_image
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
        pictures = ros.publisher(PICTURE, Image)
        pictures.publish(to_image(np.zeros((6, 8, 3), np.uint8), "rgb8", Header()))
        assert visitor.picture().size == (8, 6)
        client = ros.node.create_client(GetParameters, "sim_node/get_parameters")
        ros.until(client.service_is_ready)
        reply = client.call_async(GetParameters.Request(names=["speed"]))
        ros.until(reply.done)
        assert reply.result().values[0].double_value == 4
        visitor.socket.close()
        assert ros.stop("view_node") == 0


@pytest.mark.skipif(not chromium(), reason="needs chromium on PATH, or in CHROMIUM")
def test_the_page_tells_of_a_monitors_outage_and_keeps_only_a_pause():
    pytest.importorskip("playwright")
    with system(use_sim_time=True) as ros, browser() as chrome:
        ros.start("view_node", port=0)
        ros.watch(Outcome)
        ros.simulate("tower_of_ten", speed=1.0)
        ros.until(lambda: "http://" in ros.log("view_node"))
        (page := new_page(chrome)).goto(re.search(r"http://\S+", ros.log("view_node"))[0])
        ros.phase("carry")
        goal = ros.reach("executing").goal
        ros.stop("monitor_node", signal.SIGKILL)
        says(page, "monitor silent")
        press(page, "Pause")
        page.get_by_text("is kept until").wait_for()
        page.get_by_label("New goal").fill("on(A, B)")
        page.keyboard.press("Enter")
        page.get_by_text("The goal was not delivered").wait_for()
        ros.start("monitor_node")
        says(page, "paused")
        page.get_by_text("is kept until").wait_for(state="detached")
        chrome.close()
        ros.until(lambda: ros.last(Status).stopped and ros.last(Status).goal == goal)
        assert ros.last(Status).paused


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
    assert Playback(recording).cut_short
    assert recording.complete and {"paused", "by hand", "done"} <= topics
