"""The live view: a page whose controls work a ``Controls``."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import viser
from numpy.typing import NDArray

from blocks_planner.episode.visual_model import VisualModel
from blocks_planner.errors import InputError
from blocks_planner.planning.strips import State
from blocks_planner.view import panels
from blocks_planner.view.controls import Controls
from blocks_planner.view.framing import landing
from blocks_planner.view.page import ABOVE, Page, add_speed
from blocks_planner.view.story import Sight, Story

DRAG_HINT = "Drag a block to move it."
PICTURE_PERIOD = 0.5
"""Seconds between the camera's pictures."""


class LiveView:
    """Join ``controls`` to the loop. With a ``speed``, the page also has a control for that.

    A typed goal may use ``facts``, and a ``remote`` loop runs in other processes. The callbacks
    are coroutines, which viser runs in order and on the thread that draws. There ``camera`` is
    asked for a picture, while someone watches.
    """

    def __init__(
        self,
        model: VisualModel,
        port: int,
        title: str,
        speed: float | None = None,
        on_speed: Callable[[float], object] = lambda speed: None,
        facts: State = frozenset(),
        remote: bool = False,
    ) -> None:
        controls = self.controls = Controls(model.skeleton.places, facts, remote)
        self.page = Page(model, port, title)
        gui = self.page.gui
        # On top, so that no text above it can move Pause from under the pointer.
        commands = {
            "Pause": lambda: controls.command("pause"),
            "Step": lambda: controls.command("step"),
            "Resume": lambda: controls.command("resume"),
        }
        self._arm = self._add_buttons("Arm", commands, ABOVE)
        self._notes = gui.add_html("")
        self._goal = gui.add_html(panels.text_box("goal", "New goal", "[[C, B, A]] or on(A, B)"))
        self.page.server.on_word("goal", self._set_goal)
        with gui.add_folder("Simulation", visible=False) as self._simulation:
            meddles = {
                "Drop it now": controls.drop,
                "Topple": controls.topple,
                "Reset": controls.reset,
            }
            self._add_buttons("", meddles)
            if speed is not None:
                add_speed(gui, speed, on_speed)
            gui.add_html(panels.note(DRAG_HINT))
        self.camera: Callable[[], NDArray[np.uint8] | None] = lambda: None
        blank = np.zeros((1, 1, 3), np.uint8)
        self._picture = gui.add_image(blank, label="Camera", format="jpeg", visible=False)
        self._pictured = -math.inf
        self._shown: object = None
        self._marker = self.page.server.scene.add_box(
            "/marker", (28, 111, 209), opacity=0.5, cast_shadow=False, visible=False
        )
        self.page.scene.on_block = self._allow_drag
        self.page.show(self._moment)

    def _moment(self) -> tuple[Sight, Story]:
        sight, story = self.controls.moment()
        running, simulated = not story.error, story.table is not None
        pending, complaint = self.controls.pending, self.controls.complaint
        if (shown := (running, simulated, pending, complaint)) != self._shown:
            self._shown = shown
            self._arm.visible = self._goal.visible = self._notes.visible = running
            self._simulation.visible = running and simulated
            self._notes.content = panels.note(pending, "warning") + panels.note(complaint, "bad")
        if (now := time.monotonic()) - self._pictured >= PICTURE_PERIOD:
            self._pictured, picture = now, self.camera()
            self._picture.visible = picture is not None
            if picture is not None:
                self._picture.image = picture
        return sight, story

    def _add_buttons(
        self, label: str, actions: dict[str, Callable[[], None]], order: float | None = None
    ) -> viser.GuiButtonGroupHandle:
        buttons = self.page.gui.add_button_group(label, list(actions), order=order)

        @buttons.on_click
        async def press(_: Any) -> None:
            actions[buttons.value]()

        return buttons

    def _set_goal(self, text: str) -> None:
        with suppress(InputError):  # The controls keep it as their complaint.
            self.controls.set_goal(text)

    def _allow_drag(self, block: str, box: viser.BoxHandle) -> None:
        async def drag(event: viser.SceneNodeDragEvent[Any]) -> None:
            if self.controls.teller.story.table is None:
                return
            others, edges = self.controls.sight.boxes(), self.controls.sight.edges(block)
            others.pop(block, None)
            spot = landing(
                event.client.camera.position, event.end_position, others.values(), edges[2]
            )
            self._marker.visible = spot is not None and event.phase != "end"
            if spot is not None:
                self._marker.position, self._marker.dimensions = spot, edges
                # viser also ends a drag when its page closes, and that asks for nothing.
                if event.phase == "end" and event.client_id in self.page.server.get_clients():
                    self.controls.put(block, *spot[:2])

        box.on_drag(drag)
