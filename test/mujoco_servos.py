"""What the stand-in's motors make of the controller's commands, at each step of physics."""

import numpy as np
from mujoco_model import STEP


class PositionServos:
    """They reach each command in one ``period`` of the controller, at an even speed.

    ``lag`` is the time constant of a filter after that. The set point then stays where it is
    until it is more than ``dead_band`` off, so it trails by that much in either direction.
    """

    def __init__(self, model, positions, period, lag, dead_band):
        count = len(positions)
        self._lead = (model.actuator_biasprm[:, 2] / model.actuator_biasprm[:, 1])[:count]
        """Seconds: a set point this far ahead gives the servo's damping the wanted speed."""
        self._share, self._smoothing, self._band = STEP / period, STEP / (STEP + lag), dead_band
        self._wanted = self._filtered = self._set_point = np.array(positions, float)
        self._stride = np.zeros(count)

    def command(self, positions):
        self._stride = (positions - self._wanted) * self._share

    def control(self):
        self._wanted = self._wanted + self._stride
        self._filtered = self._filtered + self._smoothing * (self._wanted - self._filtered)
        before, low, high = (
            self._set_point,
            self._filtered - self._band,
            self._filtered + self._band,
        )
        self._set_point = np.minimum(np.maximum(before, low), high)
        return before + (self._set_point - before) * self._lead / STEP


class TorqueServos:
    """They apply each command as it is. The arm adds what gravity needs, as a Franka does."""

    def __init__(self, model, count):
        model.actuator_gainprm[:count, 0], model.actuator_biasprm[:count] = 1.0, 0.0
        self._torques = np.zeros(count)

    def command(self, torques):
        self._torques = torques

    def control(self):
        return self._torques
