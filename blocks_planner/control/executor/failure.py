"""What ends a step of the executor early."""

from blocks_planner.control.messages import SkillCall


class Failure(Exception):
    """A step cannot go on."""

    def __init__(self, cause: str, reason: str, remedy: SkillCall | None = None) -> None:
        super().__init__(reason)
        self.cause, self.reason, self.remedy = cause, reason, remedy
