"""The command as a process that serves a view, and two visitors: Chromium and a bare socket."""

import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from html import unescape
from io import BytesIO

import viser
from msgspec import msgpack
from PIL import Image
from websockets.sync.client import connect
from zstandard import decompress

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
LAPTOP = {"width": 1366, "height": 680}
UNPAINTED = """
for (const draw of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"])
    WebGL2RenderingContext.prototype[draw] = () => {};
window.requestAnimationFrame = callback => setTimeout(() => callback(performance.now()), 80);
window.cancelAnimationFrame = timer => clearTimeout(timer);
"""
AT_TERMINAL = """import os, runpy, webbrowser
os.isatty, webbrowser.open = lambda _: True, print
runpy.run_module("blocks_planner", run_name="__main__")"""


def chromium():
    names = filter(None, [os.environ.get("CHROMIUM"), "chromium", "chromium-browser"])
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=FLAGS)


def new_page(chrome, **options):
    """One that paints no 3D, which without a GPU would take most of a test's time."""
    context = chrome.new_context(viewport=LAPTOP, device_scale_factor=0.1, **options)
    context.set_default_timeout(90_000)
    context.add_init_script(UNPAINTED)
    return context.new_page()


def press(page, name):
    page.get_by_role("button", name=name).dispatch_event("click")


def says(page, status):
    """Wait until that status is on show."""
    page.locator(".big", has_text=status).wait_for()


@contextmanager
def serving(*words, at_terminal=False):
    """The process of ``blocks-planner WORDS``, and its view's address."""
    command = [sys.executable, "-m", "blocks_planner", *map(str, words), "--port", "0"]
    if at_terminal:
        command[1:3] = "-c", AT_TERMINAL
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    # A shell's background job ignores Ctrl-C, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, text=True, preexec_fn=heed, **pipes) as process:
        try:
            said = ""
            while not (found := re.search(r"http://\S+", said)):
                line = process.stdout.readline()
                assert line, said
                said += line
            yield process, found[0]
        finally:
            process.kill()


class Visitor:
    """Speaks viser's protocol as its page does, at a small part of a browser's cost."""

    def __init__(self, url, origin=None):
        self.socket = connect(
            url.replace("http", "ws"),
            origin=origin or url,
            subprotocols=[f"viser-v{viser.__version__}"],
            max_size=None,
            proxy=None,
            close_timeout=0.1,
        )
        self.heard, self.html = [], {}
        self.look_from((1, 0, 1))

    def look_from(self, eye):
        self.send(
            "ViewerCameraMessage",
            wxyz=(1, 0, 0, 0),
            position=eye,
            look_at=(0, 0, 0),
            up_direction=(0, 0, 1),
            fov=1.0,
            near=0.01,
            far=100.0,
            image_width=800,
            image_height=600,
        )

    def send(self, kind, **fields):
        self.socket.send(msgpack.encode({"type": kind, **fields}))

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, self.text
            with suppress(TimeoutError):
                self._take(self.socket.recv(0.1))
        return found

    @property
    def text(self):
        """What the panels say."""
        tagged = "".join(self.html.values())
        return " ".join(unescape(re.sub("<[^>]*>", " ", tagged)).split())

    def sees(self, words):
        self.until(lambda: words in self.text)

    def made(self, kind):
        return [message for message in self.heard if message["type"] == kind]

    def label(self, text):
        """The name of the scene's node with that label, once it is drawn."""
        labels = partial(self.made, "LabelMessage")
        return self.until(lambda: [m["name"] for m in labels() if m["props"]["text"] == text])[0]

    def picture(self):
        """The camera's, once there is one."""

        def pictures():
            fields = (m.get("updates") or m.get("props") or {} for m in self.heard)
            images = (Image.open(BytesIO(f["_data"])) for f in fields if f.get("_data"))
            return [image for image in images if image.width > 1]

        return self.until(pictures)[0]

    def choose(self, option):
        """Press the button, or pick the menu's entry, of that name."""
        self._set(lambda props: option in props.get("options", ()), option)

    def enter(self, label, value):
        """Fill in the goal's box, or move the slider, of that name."""
        if label == "New goal":
            self.send("GuiUpdateMessage", uuid="goal", updates={"value": value})
        else:
            self._set(lambda props: props.get("label") == label, value)

    def _set(self, wanted, value):
        control, *_ = self.until(lambda: [m for m in self.heard if wanted(m.get("props", {}))])
        self.send("GuiUpdateMessage", uuid=control["uuid"], updates={"value": value})

    def _take(self, frame):
        whole, packed = struct.unpack_from("<QQ", frame)
        for message in msgpack.decode(decompress(frame[16 : 16 + packed], whole))["messages"]:
            self.heard.append(message)
            fields = message.get("props") or message.get("updates") or {}
            if "content" in fields:
                self.html[message["uuid"]] = fields["content"]
