"""Text from a topic may come from anyone."""


def printable(text: str) -> str:
    """``text`` without the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() else " " for c in text)
