"""Runs the command `thread` that came with this package."""

import os
import sys

from ._library import NATIVE


def main() -> None:
    os.execv(NATIVE / "bin" / "thread", ["thread", *sys.argv[1:]])


if __name__ == "__main__":
    main()
