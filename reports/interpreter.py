"""`tierbench-python`, through which the program reaches the Python that it was installed for.

pip writes that Python's path into the command. No rule could find it: after `pip install --user`
it is neither beside the program nor, always, the first on the PATH.
"""

import os
import sys


def main() -> None:
    os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
