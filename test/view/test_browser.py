"""The real page, in Chromium. It is slow to start, so one visit checks everything."""

from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

viser = pytest.importorskip("viser")
pytest.importorskip("playwright")
from browsing import LAPTOP, Visitor, browser, chromium, serving  # noqa: E402

pytestmark = pytest.mark.skipif(not chromium(), reason="needs chromium on PATH, or in CHROMIUM")

SCENARIO = 'start: [[A, "<b>x</b>"], [B]]\ngoal: [[A, "<b>x</b>"], [B]]'
KNOCK = """([url, protocol]) => new Promise(resolve => {
    const socket = new WebSocket(url, [protocol]);
    socket.onopen = () => resolve("let in");
    socket.onerror = () => resolve("refused");
})"""


def test_a_drop_is_recovered_on_the_page(tmp_path):
    (scenario := tmp_path / "markup.yaml").write_text(SCENARIO)
    words = "run", scenario, "--view", "--speed", "0.005"
    with browser() as chrome, serving(*words) as (_, url):
        keeper = Visitor(url)  # The run would end before the page has loaded.
        keeper.choose("2×")
        # Few pixels, since they are drawn without a GPU.
        context = chrome.new_context(viewport=LAPTOP, device_scale_factor=0.25)
        context.set_default_timeout(90_000)
        page, addresses, errors = context.new_page(), [], []
        context.on("request", lambda request: addresses.append(request.url))
        page.on("websocket", lambda socket: addresses.append(socket.url.replace("ws", "http")))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.goto(url)
        page.get_by_role("button", name="Drop it now").dispatch_event("click")
        page.get_by_text("will be dropped").wait_for()
        keeper.socket.close()
        page.get_by_role("textbox").first.fill('[["<b>x</b>", B]]')
        page.keyboard.press("Enter")
        page.locator(".event", has_text="<b>x</b> slipped").wait_for()
        page.locator(".big", has_text="goal reached").wait_for()

        topics = page.locator(".event .badge").all_inner_texts()[::-1]
        recovery = topics[topics.index("by hand") :]
        assert {"replan", "repeat", "continue"} & set(recovery) and recovery[-1] == "done"
        assert "on(B, <b>x</b>)" in page.locator(".sides").inner_text()
        assert page.locator(".bp b").count() == 0
        assert page.locator("[class*=icon-share]").count() == 0
        assert url + "/" in addresses
        assert [a for a in addresses if not a.startswith((url, f"blob:{url}", "data:"))] == []
        assert errors == []  # Among them would be any request that the page's policy blocked.

        knock = [url.replace("http", "ws"), f"viser-v{viser.__version__}"]
        assert page.evaluate(KNOCK, knock) == "let in"
        files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
        with HTTPServer(("127.0.0.1", 0), files) as other:
            Thread(target=other.serve_forever, daemon=True).start()
            page.goto(f"http://127.0.0.1:{other.server_port}")
            assert page.evaluate(KNOCK, knock) == "refused"
            chrome.close()
            other.shutdown()
