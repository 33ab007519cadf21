"""Redraws the manual's pictures by running the examples that stand beside them.

Usage: pictures.py [PAGE...], with `thread` on the PATH.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import diagrams
from examples import PAGES, ROOT, examples_of, furnish

COLOURS = 256  # enough for shaded renders, at a third of the size
DEMO = "thread demo\nthread view demo.h5 -o demo.gif\n"


def run(script: str, folder: Path) -> None:
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def colour_depths(path: Path) -> Image.Image:
    """Near is light and far is dark. A pixel with no return is darkest."""
    millimetres = np.asarray(Image.open(path), float)
    light = np.where(millimetres > 0, np.clip(1.2 - millimetres / 1500, 0.3, 1), 0.1)
    return Image.fromarray((light[..., None] * (150, 185, 235)).astype(np.uint8))


def draw(page: Path, folder: Path) -> None:
    """Runs the commands that make the pictures which the page shows."""
    shown = re.findall(r"!\[.*?\]\((\S+\.png)\)", page.read_text())
    wanted = {name for name in shown if f"-o {Path(name).name}" in page.read_text()}
    for file, language, code in examples_of(page):
        # A tutorial's steps build on each other, while other pages' examples stand alone.
        needed = page.parent.name == "tutorials" and "# exits with" not in code
        if file:
            (folder / file).write_text(code)
        elif language == "sh" and (
            needed or any(f"-o {Path(name).name}" in code for name in wanted)
        ):
            run(code, folder)
        for name in [name for name in wanted if (folder / Path(name).name).exists()]:
            picture = Image.open(folder / Path(name).name).convert("RGB")
            picture.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(
                page.parent / name, optimize=True
            )
            wanted.remove(name)
    if "depth.png" in shown:
        colour_depths(folder / "views/1.depth.png").quantize(4).save(page.parent / "depth.png")
    if "docs/demo.gif" in page.read_text():
        run(DEMO, folder)
        shutil.copy(folder / "demo.gif", ROOT / "docs")


def main() -> None:
    (ROOT / "docs/arm.svg").write_text(diagrams.arm())
    (ROOT / "docs/map-states.svg").write_text(diagrams.map_states())
    with tempfile.TemporaryDirectory() as temporary:
        # The other pages use the files that the first tutorial makes.
        first = Path(temporary, "first")
        first.mkdir()
        furnish(first)
        tutorial = ROOT / "docs/tutorials/first-plan.md"
        draw(tutorial, first)
        for number, page in enumerate([Path(name).resolve() for name in sys.argv[1:]] or PAGES):
            folder = Path(temporary, str(number))
            folder.mkdir()
            furnish(folder)
            if page.parent.name != "tutorials":
                for name in ("scene.yaml", "scan.ply", "plan.h5"):
                    shutil.copy(first / name, folder)
            if page != tutorial:
                draw(page, folder)


if __name__ == "__main__":
    main()
