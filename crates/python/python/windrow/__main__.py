"""The ``windrow`` command, which ``python -m windrow`` also runs."""

import signal
import sys

from ._windrow import run_command_line


def main() -> int:
    """Run the command with this process's arguments, and return its exit status."""
    # Python's handler would raise only after the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command_line(["windrow", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
