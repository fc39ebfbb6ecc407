"""Waiting for what other threads and processes do. The deadlines are for a very busy machine."""

import time


def eventually(look, seconds=120, pause=0.1):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (value := look()):
        assert time.monotonic() < deadline, f"it did not happen within {seconds} seconds"
        time.sleep(pause)
    return value


def received(bus, stage, count):
    messages = []

    def has_all():
        messages.extend(bus.receive(stage, count - len(messages)))
        return len(messages) == count

    eventually(has_all)
    return messages
