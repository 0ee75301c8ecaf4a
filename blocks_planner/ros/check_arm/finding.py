"""One line of what check-arm has to say."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """With a ``fault`` the arm will not work. With a ``warning`` it may."""

    level: Literal["ok", "warning", "fault"]
    subject: str
    text: str
