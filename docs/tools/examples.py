"""Finds the manual's pages and their examples, for the tests, the pictures and the site."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(?:Save\sit\sas\s`(\S+)`:\n\n)?^```(\w*)\n(.*?)^```", re.M | re.S)


class Example(NamedTuple):
    file: str  # that the reader is told to save it as, or empty
    language: str
    code: str


def examples_of(page: Path) -> Iterator[Example]:
    return map(Example._make, BLOCK.findall(page.read_text()))


def furnish(folder: Path) -> None:
    """Gives an empty folder the repository's files that the examples name."""
    (folder / "configs").symlink_to(ROOT / "configs")
    (folder / "my-arm.urdf").symlink_to(ROOT / "examples/my-arm.urdf")
