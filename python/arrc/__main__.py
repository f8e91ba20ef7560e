"""The `arrc` command."""

import os
import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would only note Ctrl-C, for when the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Mesa's layer for choosing a display's adapter complains on standard error when there is no display.
    if sys.platform == "linux" and "XDG_RUNTIME_DIR" not in os.environ:
        os.environ["NODEVICE_SELECT"] = "1"
    # `-P` keeps the files of the user's folder from standing in for modules.
    return _native.main([sys.executable, "-P", "-m", "arrc"], sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
