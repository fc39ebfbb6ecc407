"""How text and times are shown, in a terminal or on a page."""


def printable(text: str) -> str:
    """With spaces for control and direction marks, so that text from elsewhere cannot steer what shows it."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def clock(ms: int, *, with_hours: bool = False) -> str:
    minutes, seconds = divmod(ms // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours or with_hours else f"{minutes}:{seconds:02}"
