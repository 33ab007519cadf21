"""Redraws docs/replay.png. It needs `thread` and chromium on the PATH."""

import subprocess
import tempfile
from pathlib import Path

from PIL import Image

from examples import ROOT
from pictures import COLOURS, run

RUNS = """
thread run --family hook -o hook.h5
thread run --family two-walls -o two-walls.h5
thread view hook.h5 --beside two-walls.h5 -o both.html
"""
MIDWAY = "<script>slider.value = 0.6 * slider.max; slider.oninput()</script>"
FLAGS = (
    "--headless --no-sandbox --enable-unsafe-swiftshader --window-size=1400,820 --hide-scrollbars"
)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        page, shot = Path(name, "both.html"), Path(name, "both.png")
        run(RUNS, Path(name))
        page.write_text(page.read_text() + MIDWAY)
        subprocess.run(
            ["chromium", *FLAGS.split(), f"--screenshot={shot}", page.as_uri()], check=True
        )
        picture = Image.open(shot).convert("RGB").quantize(COLOURS, Image.Quantize.FASTOCTREE)
        picture.save(ROOT / "docs/replay.png", optimize=True)


if __name__ == "__main__":
    main()
