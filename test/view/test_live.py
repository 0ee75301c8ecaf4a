import json
import re
import signal
from http.client import HTTPConnection
from threading import Event

import pytest

pytest.importorskip("viser")
from browsing import Visitor, serving
from websockets.exceptions import InvalidStatus

from blocks_planner.episode.runner import Episode
from blocks_planner.episode.scenario_file import load_scenario
from blocks_planner.episode.visual_model import visual_model_of
from blocks_planner.motion.profile import load_arm
from blocks_planner.view.controls import AFTERMATH
from blocks_planner.view.live import LiveView


@pytest.fixture(scope="module")
def view():
    view = LiveView(visual_model_of(load_arm()), 0, "test")
    yield view
    view.page.close()


def get(view, path="/", **headers):
    connection = HTTPConnection("127.0.0.1", view.page.server.get_port())
    connection.request("GET", path, headers=headers)
    return connection.getresponse()


def test_only_loopback_is_served(view):
    assert view.page.server.get_host() == "127.0.0.1"
    assert get(view).status == get(view, Host="localhost:9000").status == 200
    for host in ("example.org", "localhost.example.org", "127.0.0.1.example.org:8470"):
        assert get(view, Host=host).status == 403


def test_the_page_cannot_be_framed_or_pointed_at_another_server(view):
    assert "frame-ancestors 'none'" in get(view).getheader("Content-Security-Policy")
    for query in ("?websocket=ws://example.org", "?playbackPath=data:,x"):
        assert get(view, f"/{query}").status == 403


@pytest.mark.parametrize("origin", ["https://example.org", "http://127.0.0.1:1", "null"])
def test_the_socket_refuses_other_pages(view, origin):
    with pytest.raises(InvalidStatus, match="403"):
        Visitor(view.page.server.url, origin)


def test_sharing_is_off(view, monkeypatch):
    tunnels = []
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *args: tunnels.append(args))
    visitor = Visitor(view.page.server.url)
    [theme] = visitor.until(lambda: visitor.made("ThemeConfigurationMessage"))
    assert not theme["show_share_button"]
    assert view.page.server.request_share_url() is None and not tunnels
    visitor.socket.close()


def test_a_port_that_is_taken_gives_way_to_the_next(view):
    second = LiveView(visual_model_of(load_arm()), view.page.server.get_port(), "second")
    assert second.page.server.get_port() > view.page.server.get_port()
    second.page.close()


def test_the_controls_work_and_the_last_goal_is_scored():
    with serving("run", "sussman", "--view", "--speed", "0.1", "--json") as (process, url):
        visitor = Visitor(url)
        visitor.choose("Pause")
        visitor.sees("paused")
        visitor.label("goal")  # The page aims the camera once, as it first draws the goal.
        visitor.look_from((1, 0, 1))  # From there, the drag below ends over (0.4, 0.25).
        visitor.send(
            "SceneNodeDragMessage",
            phase="end",
            name=visitor.label("B").removesuffix("/label"),
            instance_index=None,
            start_position=(0, 0, 0),
            end_position=(0.7, 0.125, 0.51),
            start_screen_pos=(0, 0),
            end_screen_pos=(0, 0),
            button="left",
            modifier=None,
        )
        visitor.sees("put B")
        visitor.enter("New goal", "on(C, nothing)")
        visitor.sees("unknown block 'nothing'")
        visitor.enter("New goal", "on(c, b)")
        visitor.choose("8×")
        visitor.choose("Resume")
        visitor.sees("goal reached")
        assert "stays open" in process.stdout.readline()
        beats = str(visitor.heard).count("data-beat")
        visitor.until(lambda: str(visitor.heard).count("data-beat") > beats + 2)
        process.send_signal(signal.SIGINT)
        report = json.loads(process.stdout.read())
        assert (process.wait(), report["status"]) == (0, "goal_reached")
        [done] = re.findall(r"([\d.]+) s done", visitor.text)
        assert report["sim_seconds"] < float(done) + AFTERMATH + 0.1
        assert report["blocks"]["C"]["position"] == pytest.approx([0.4, 0.25, 0.06], abs=0.003)


def test_the_arm_goes_on_while_the_server_is_stuck_and_the_page_then_catches_up(view):
    visitor, stuck, freed = Visitor(view.page.server.url), Event(), Event()
    visitor.sees("starting")
    view.page.server.get_event_loop().call_soon_threadsafe(lambda: (stuck.set(), freed.wait()))
    stuck.wait()
    episode = Episode(load_scenario("sussman"))
    episode.parties.append(view.controls)
    try:
        assert episode.run().reached
    finally:
        freed.set()
    visitor.sees("goal reached")
    assert len(visitor.made("SetOrientationMessage")) < 200
    visitor.socket.close()


def test_with_nobody_watching_the_run_ends_by_itself():
    with serving("run", "sussman", "--view", "--speed", "100") as (process, _):
        assert "goal reached" in process.stdout.read() and process.wait() == 0


def test_the_page_shows_the_cameras_picture():
    with serving("run", "sussman", "--view", "--perception", "overhead") as (_, url):
        visitor = Visitor(url)
        assert visitor.picture().size == (640, 480)
        visitor.socket.close()
