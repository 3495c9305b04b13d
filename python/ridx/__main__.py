"""The `ridx` command."""

import signal
import sys

from ridx import _native


def main() -> None:
    # Python's own handler would wait for the command to finish.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["ridx", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
