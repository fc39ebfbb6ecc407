"""Functions for a child process, which must be able to import them."""

import logging
import os
import time

from dimts.core.domain.errors import UnreadableError


def own_pid(progress):
    progress(0.25)
    return os.getpid()


def refuse(_):
    raise UnreadableError("not audio")


def die(_):
    os._exit(7)


def hang(progress):
    progress(0.0)
    time.sleep(600)


def complain(_):
    logging.getLogger("dimts.child").warning("something is odd")
