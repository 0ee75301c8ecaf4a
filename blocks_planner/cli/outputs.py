"""The ``--view`` and ``--record`` of ``run``, in lock step and over ROS."""

import math
import os
import sys
import time
import webbrowser
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, TextIO

from blocks_planner.cli.port import add_port
from blocks_planner.cli.trials import input_files
from blocks_planner.control.messages import Message, Tick
from blocks_planner.episode.campaign import Trial
from blocks_planner.episode.report import Report
from blocks_planner.episode.runner import Episode
from blocks_planner.episode.scenario_file import scenario_text
from blocks_planner.episode.stopwatch import Pacer
from blocks_planner.output import check_output

if TYPE_CHECKING:
    from blocks_planner.ros.sim_node import SimAdapter
    from blocks_planner.view.live import LiveView
    from blocks_planner.view.page import Page

OPENING, RELOADING = 30.0, 3.0
"""Seconds for a person or a browser to ask for the page, and to come back after leaving it."""
GLANCE = 0.05
"""Seconds between looks at the page while the run waits: too short for a person to notice."""


def add_flags(parser: ArgumentParser) -> None:
    """Add ``--view`` and ``--record``, with the flags that go with them."""
    option = parser.add_argument
    option("--view", action="store_true", help="watch and meddle in a browser")
    add_port(parser)
    option("--record", type=Path, metavar="FILE", help="write an MCAP file for replay")
    option("--overwrite", action="store_true", help="let --record replace a file")


def at_terminal() -> bool:
    """Whether a person is likely to be there: both input and output are a terminal."""
    return os.isatty(0) and os.isatty(1)


def announce(url: str, stream: TextIO | None = None) -> None:
    """Print the view's address, and open it for a person at a desktop."""
    print(f"the view is at {url}", file=stream, flush=True)
    # With no desktop, Python would start a text browser in this very terminal.
    desktop = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if at_terminal() and (desktop or sys.platform != "linux"):
        Thread(target=webbrowser.open, args=(url,), daemon=True).start()


class Outputs(ExitStack):
    """Joins a run only once its input has proved good, so a mistake replaces no file.

    Over ROS the clock cannot be stopped, and ``idle`` counts its seconds after the goal.
    """

    def __init__(self, args: Namespace, trial: Trial) -> None:
        super().__init__()
        self._args, self._trial = args, trial
        self._stream = sys.stderr if args.json else sys.stdout
        self._view: LiveView | None = None
        self._observers: list[Callable[[Message], object]] = []
        self._watched, self._told = -math.inf, False
        self.idle = self._ticked = 0.0

    def play(self, episode: Episode) -> Report:
        """Run ``episode``. After its end, time stands still until someone who watches acts."""
        args, pacer = self._args, Pacer(self._args.speed or 1.0)
        self._join(episode, lambda speed: setattr(pacer, "speed", speed))
        orders: list[Message] = []
        if view := self._view:
            for party in episode.parties:
                view.camera = getattr(party, "picture", view.camera)
            # As a party it would hear "planning" only after the search, and share the faults.
            self._observers.append(lambda message: orders.extend(view.controls.observe(message)))
        if self._observers:
            episode.observers.insert(0, lambda _, message: self._hear(message))
        if args.speed or args.gui or args.view:
            episode.observers.append(pacer)
        try:
            while True:
                if not (episode.over and self._at_rest()):
                    episode.step()
                    while orders:
                        episode.send(orders.pop(0))
                elif self._stay():
                    time.sleep(GLANCE)
                else:
                    break
        except KeyboardInterrupt:
            if not (view and episode.over):
                raise
        return episode.report()

    def attend(self, simulator: "SimAdapter") -> Callable[[], bool]:
        """Join a run over ROS. Returns what says whether to go on after its end."""
        self._join(simulator, lambda speed: remote.set_speed(speed), remote=True)
        if self._view:
            from blocks_planner.ros.view_node import PictureFeed, Remote

            def count_idle(message: Message) -> None:
                if not isinstance(message, Tick):
                    return
                if simulator.staged.over and self._at_rest():
                    self.idle += message.time - self._ticked
                self._ticked = message.time

            remote = Remote(simulator.node)
            PictureFeed(simulator.node, self._view)
            self._observers += [remote.beside(simulator, self._view.controls), count_idle]
        simulator.observers.insert(0, self._hear)
        return self._stay

    def show_error(self, text: str) -> None:
        """Put the error that has ended the run on the page, and stay while someone watches."""
        if self._view is None:
            return
        self._view.controls.end(text)
        self._told = False
        with suppress(KeyboardInterrupt):
            while self._stay():
                time.sleep(GLANCE)

    def _join(
        self,
        stage: "Episode | SimAdapter",
        on_speed: Callable[[float], object],
        remote: bool = False,
    ) -> None:
        args, trial = self._args, self._trial
        if not (args.view or args.record):
            return
        from blocks_planner.episode.visual_model import visual_model_of

        model, scenario = visual_model_of(stage.simulator.arm), stage.scenario
        if args.view:
            from blocks_planner.view.live import LiveView

            speed = args.speed or 1.0
            self._view = LiveView(
                model, args.port, scenario.name, speed, on_speed, scenario.facts, remote
            )
            self.callback(self._view.page.close)
        if args.record:
            from blocks_planner.episode.recording import Recorder

            options = {key: str(value) for key, value in trial.options._asdict().items() if value}
            details = {"name": scenario.name, "scenario": scenario_text(scenario), **options}
            details |= {"seed": str(trial.seed), "arm": model.skeleton.name}
            path = args.record.expanduser()
            check_output(path, input_files(args), args.overwrite)
            recorder = Recorder(path, model, details)
            self.callback(recorder.close)
            self._observers.append(recorder.hear)
        if self._view:
            announce(self._view.page.server.url, self._stream)
            if at_terminal():
                self._await(self._view.page)

    def _await(self, page: "Page") -> None:
        """A short run would be over before a slow page has loaded."""
        waiting = f"the run starts once the page has loaded, or in {OPENING:g} s if none is opened"
        print(waiting, file=self._stream, flush=True)
        deadline = time.monotonic() + OPENING
        while not page.seen and (page.loading or time.monotonic() < deadline):
            time.sleep(GLANCE)

    def _at_rest(self) -> bool:
        return self._view is None or self._view.controls.at_rest

    def _hear(self, message: Message) -> None:
        for observer in self._observers:
            observer(message)

    def _stay(self) -> bool:
        if self._view is None:
            return False
        if self._view.page.watched or self._view.page.loading or at_terminal():
            self._watched = time.monotonic()
        staying = time.monotonic() - self._watched < RELOADING
        if staying and not self._told:
            self._told = True
            print("the view stays open; Ctrl-C ends the run", file=self._stream, flush=True)
        return staying
