"""Starting a command so that Ctrl-C reaches it."""

import os
import signal


def as_in_a_terminal():
    """A `preexec_fn`. A shell's background jobs ignore Ctrl-C, and hand that down."""
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
