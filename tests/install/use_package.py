"""Uses an installed package as a user would. scripts/packages.sh and try_wheel.sh run it."""

import ctypes
import subprocess
import sys
from pathlib import Path

import threadplan


def thread(*words):
    subprocess.run([Path(sys.executable).with_name("thread"), *words], check=True)


thread("scan", "--family", "position", "-o", "python-scan")
planner = threadplan.Planner()
planner.set_cloud("python-scan")
planner.save(planner.plan(planner.holes()[0].goal), "python.h5")
thread("check", "python.h5", "python-scan")

# Assimp is loaded at first use, by the library and by the command.
Path("plate.obj").write_text("v 0.8 0 0.2\nv 0.8 0.1 0.2\nv 0.8 0 0.3\nf 1 2 3\n")
planner.load_scene("plate.obj")
thread("cloud", "plate.obj", "-o", "plate.ply")
# So are the others that a portable wheel holds.
for library in Path(threadplan.__file__).parent.glob("native/lib/threadplan/*.so.*"):
    ctypes.CDLL(str(library))
