"""Starts the awkward robot, and the nodes of arm.launch.py without needing launch."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import awkward_robot
import yaml
from ros_harness import system

import blocks_planner
from blocks_planner.control.messages import Status
from blocks_planner.episode.calibration_file import store_calibration
from blocks_planner.motion.profile import load_arm
from blocks_planner.perception.calibration import Calibration
from blocks_planner.resources import share
from blocks_planner.ros.drivers.nodes import BRIDGE, CAMERA, camera_setup, setup_of
from blocks_planner.ros.episode import child
from blocks_planner.ros.executables import MACHINES
from blocks_planner.ros.process import in_namespace


class Cell:
    def __init__(self, ros, stack, profile, model):
        self.ros, self._stack, self.profile, self._model = ros, stack, profile, model
        self._common = {}

    def arguments(self, name, parameters, remappings=()):
        file = self.ros.folder / f"{name}.yaml"
        file.write_text(yaml.safe_dump({f"/**/{name}": {"ros__parameters": parameters}}))
        files = [share() / "config" / "nodes.yaml", file]
        words = in_namespace(self.ros.namespace)
        words += [word for file in files for word in ("--params-file", str(file))]
        return words + [word for pair in remappings for word in ("-r", ":=".join(pair))]

    def log(self, name):
        return self._stack.enter_context((self.ros.folder / f"{name}.log").open("a"))

    def run(self, name, command, **paths):
        """``paths`` go in front of the environment's."""
        log, paths = (
            self.log(name),
            paths | {"PYTHONPATH": Path(blocks_planner.__file__).parents[1]},
        )
        env = os.environ | {key: f"{path}:{os.environ.get(key, '')}" for key, path in paths.items()}
        process = subprocess.Popen(command, stdout=log, stderr=log, env=env, start_new_session=True)
        self.ros.processes[name] = self._stack.enter_context(process)

    def start_robot(self, scenario, **parameters):
        (file := self.ros.folder / "scenario.yaml").write_text(scenario)
        parameters |= {"arm": self.profile, "scenario": str(file), "model": self._model}
        arguments = self.arguments("acme_driver", parameters)
        self.run("robot", [sys.executable, awkward_robot.__file__, *arguments])

    def launch(self, *names, **extra):
        for name in names or (BRIDGE, *MACHINES):
            parameters, remappings = (camera_setup if name == CAMERA else setup_of)(self.profile)
            arguments = self.arguments(
                name, parameters | self._common | extra, () if name == BRIDGE else remappings
            )
            log = self.log(name)
            process = child(name, arguments, stdout=log, stderr=log)
            self.ros.processes[name] = self._stack.enter_context(process)

    def hurry(self):
        """For tests of the drivers. Returns a file of parameters, which ``launch`` takes too.

        The awkward robot is so slow and late that it would creep for a minute over each block.
        So its cell, which has no errors, is stored as calibrated, and it passes for a soft arm.
        """
        arm = load_arm(self.profile, awkward_robot.description(self._model))
        store_calibration(self.profile, arm, Calibration((arm.region.best, 0.0), residual=0.0))
        self._common["stiffness"] = 2000.0
        file = self.ros.folder / "hurried.yaml"
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": self._common}}))
        return file

    def truth(self):
        return yaml.safe_load(self.ros.call("truth").message)

    def offer(self, goal):
        """Send ``goal`` once all four nodes are content. It must wait for an operator."""
        ros = self.ros
        ros.last(Status)
        ros.until(lambda: len(ros.operator._reports) == 4 and not ros.operator.problems())
        ros.operator.send_goal(goal)
        ros.reach("paused")


@contextmanager
def cell(ros=None, arm="default", **keys):
    """``ros`` and ``keys`` change the awkward robot's profile."""
    with system() as made, ExitStack() as stack:
        profile = awkward_robot.write_profile(made.folder / "acme.yaml", ros, arm, **keys)
        try:
            yield Cell(made, stack, profile, arm)
        finally:
            for process in made.processes.values():
                process.terminate()
