"""Gathers the site's pages in a folder for Sphinx.

The pages are plain Markdown that reads well in the repository. This adds what only the site needs:
the reference, and a menu that follows the README's table of pages.

Usage: stage.py THREAD FOLDER
"""

import re
import shutil
import sys
from pathlib import Path

import reference
from examples import ROOT

LINK = re.compile(r"\]\(([\w./-]+)(?:#[\w-]+)?\)")


def menu(names: list[str], caption: str = "") -> str:
    options = ":hidden:\n" + (f":caption: {caption}\n" if caption else "")
    return "\n```{toctree}\n" + options + "\n".join(dict.fromkeys(names)) + "\n```\n"


def stage(thread: Path, folder: Path) -> None:
    texts = {"index.md": (ROOT / "README.md").read_text()}
    for page in [ROOT / "CHANGELOG.md", ROOT / "bench/README.md", *ROOT.glob("docs/**/*.md")]:
        texts[str(page.relative_to(ROOT))] = page.read_text()
    texts |= {f"docs/reference/{name}": text for name, text in reference.pages(thread).items()}
    texts["docs/reference.md"] += "\n" + "".join(
        f"- [](reference/{name}.md)\n" for name in ("command", "python", "c")
    )

    for name, text in texts.items():
        page = folder / name
        page.parent.mkdir(parents=True, exist_ok=True)
        to_root = "../" * name.count("/")
        text = re.sub(
            r"[./]*include/threadplan/(\w+)\.h\)", rf"{to_root}docs/reference/c/\1.md)", text
        )
        text = text.replace(f"]({to_root}README.md", f"]({to_root}index.md")
        links = LINK.findall(text)
        # Pictures, and files such as examples, which the site offers to download.
        for link in links:
            source = (ROOT / name).parent / link
            if source.is_file() and source.suffix != ".md":
                (page.parent / link).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, page.parent / link)
        # A page is the parent of those that it links to in the folder of its own name.
        children = [link for link in links if Path(link).parent == Path(page.stem)]
        text += menu(children) if children else ""
        if name == "index.md":
            for caption, cell in re.findall(r"^\| ([^|]+) \| (\[.*)", text, re.M):
                text += menu(LINK.findall(cell), caption)
        page.write_text(text)


if __name__ == "__main__":
    stage(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
