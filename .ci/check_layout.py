"""Fails if the given C and CUDA files break the layers, crowd a folder or depend in a circle."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

MAY_USE = {
    "core": "core",
    "kernels": "core kernels",
    "infer": "core kernels infer",
    "host": "core kernels infer host",
    "envs": "core envs",
    "drivers": "core drivers",
    "train": "core kernels infer host envs train",
    "rig": "core kernels infer host envs drivers train rig",
    "viz": "core kernels infer host envs viz",
    "eval": "core kernels infer host envs train rig viz eval",
    "api": "core kernels infer host envs train rig eval cable api",
    "cable": "core kernels infer host envs drivers train viz eval cable",
    "cli": "core kernels infer host envs drivers train rig viz eval api cable cli",
}
# These reach the product only through the public headers, as a user's program does.
CLIENTS = {
    f"cli/commands/{name}.c"
    for name in ("plan", "batch", "check", "run", "inspect", "holes", "calibrate")
}
MAX_FILES = 30

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+/[^">]+)[">]', re.MULTILINE)
DEFINITION = re.compile(r"^(?!static)\w[^;(){}=\n]*?\b((?:tp|cli)_\w+)\([^;{]*\{", re.MULTILINE)
NAME = re.compile(r"\b(?:tp|cli)_\w+")
COMMENT = re.compile(r"//.*")


def barred_includes(sources: dict[Path, str]) -> Iterator[str]:
    for path, text in sources.items():
        allowed = "cli" if path.as_posix() in CLIENTS else MAY_USE[path.parts[0]]
        barred = {*MAY_USE, "tests", "bench", ".."} - set(allowed.split())
        for header in INCLUDE.findall(text):
            if header.split("/")[0] in barred:
                yield f"{path} may not include {header}"


def crowded_folders(paths: list[Path]) -> Iterator[str]:
    for folder, count in Counter(path.parent for path in paths).items():
        if count > MAX_FILES:
            yield f"{folder}/ holds {count} files; give a subject in it a folder of its own"


def circles(sources: dict[Path, str]) -> Iterator[str]:
    """A file depends on those that it includes, and on those that define what it calls."""
    defined_in = {name: path for path, text in sources.items() for name in DEFINITION.findall(text)}
    uses = {path: set(map(Path, INCLUDE.findall(text))) for path, text in sources.items()}
    for path, text in sources.items():
        if path.suffix in {".c", ".cu"}:
            uses[path] |= {defined_in.get(name, path) for name in NAME.findall(text)} - {path}
    while True:
        try:
            TopologicalSorter(uses).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle: " + " uses ".join(map(str, circle))
            uses[circle[0]].remove(circle[1])
        else:
            return


def main(paths: list[Path]) -> list[str]:
    sources = {
        path: COMMENT.sub("", path.read_text(encoding="utf-8"))
        for path in paths
        if path.parts[0] in MAY_USE
    }
    return [*barred_includes(sources), *crowded_folders(paths), *circles(sources)]


if __name__ == "__main__":
    sys.exit("\n".join(main([Path(name) for name in sys.argv[1:]])) or None)
