"""The `cosmobelt` command that pip installs. The program itself lies inside the package."""

import os
import sys
from pathlib import Path


def main() -> None:
    program = str(Path(__file__).parent / "bin/cosmobelt")
    os.execv(program, [program, *sys.argv[1:]])
