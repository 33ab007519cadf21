"""Writes the reference's pages from the command's help, the C headers and the Python package."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from examples import ROOT

COMMON = "Flags of every command"
# A title with a colon, and the indented lines under it.
GROUP = re.compile(r"^(\S.*):\n((?:  .*\n)+)", re.M)
FLAG = re.compile(r"^  (?:    )?((?:-\w, )?--\S+(?: \S+)?)\s+(.*(?:\n {8,}.*)*)", re.M)
DECLARED = re.compile(
    r"^#define (\w+)|^} (\w+);|^typedef struct \w+ (\w+);|^\w[^(\n]*?(\w+)\(", re.M
)
MODULES = {
    "benchmark": "score_method, score_planner, score_policy, table, Row",
    "environment": "ThreadEnv, ThreadVectorEnv",
    "routing": "Board, Observation, Score, decision, describe",
    "routing_environment": "RoutingEnv, InsertionEnv",
    "network": "Network, shipped_models",
    "pytorch": "Model",
    "onnx": "export",
    "lerobot": "to_lerobot, from_lerobot",
}


def help_of(thread: Path, *words: str) -> str:
    return subprocess.check_output([thread, *words, "--help"], text=True)


def flag_table(lines: str) -> str:
    def cell(text: str) -> str:
        return " ".join(text.split()).replace("|", "\\|")

    rows = [f"| `{cell(flag)}` | {cell(text)} |\n" for flag, text in FLAG.findall(lines)]
    return "| Flag | Meaning |\n|---|---|\n" + "".join(rows)


def command_pages(thread: Path) -> Iterator[tuple[str, str]]:
    """The index, and then a page for each command."""
    index = "# The command\n"
    pages = {}
    for heading, lines in GROUP.findall(help_of(thread))[:-1]:  # the last is the example
        index += f"\n## {heading}\n\n| Command | What it does |\n|---|---|\n"
        for name, summary in re.findall(r"^  (\S+(?: \S+)?)  +(.*)", lines, re.M):
            text = help_of(thread, *name.split())
            groups = dict(GROUP.findall(text))
            usage = text.splitlines()[0].removeprefix("Usage: ")
            example, common = groups.pop("Example").strip(), groups.pop(COMMON)
            page = f"# thread {name}\n\n{summary}.\n\n```text\n{usage}\n```\n\n"
            page += f"For example:\n\n```sh\n{example}\n```\n\n"
            page += f"It also takes the [{COMMON.lower()}](../command.md#flags-of-every-command).\n"
            page += "".join(f"\n## {title}\n\n{flag_table(rows)}" for title, rows in groups.items())
            path = f"command/{name.replace(' ', '-')}.md"
            pages[path] = page
            index += f"| [`{name}`]({path}) | {summary} |\n"
    yield "command.md", f"{index}\n## {COMMON}\n\n{flag_table(common)}"
    yield from pages.items()


def prose(comment: str) -> str:
    text = re.sub(r"^// ?", "", comment, flags=re.M)
    if "\n  " in text:  # it was laid out by hand
        return f"```text\n{text}```\n"
    return re.sub(r"\bdocs/([\w-]+\.md)", r"[](../../\1)", text)


def header_page(header: Path) -> str:
    """Each comment at the margin becomes the text of the declarations that follow it."""
    source = re.sub(r"^#ifdef __cplusplus\n.*\n#endif\n", "", header.read_text(), flags=re.M)
    source = re.sub(r"^#(ifndef|endif|include|define \w+_H_$).*\n", "\n", source, flags=re.M)
    # Blank lines and comments end an entry, unless they are inside a struct.
    entries = re.findall(r"^((?://.*\n)*)((?:.*{\n(?:(?:  .*)?\n)*|[^/\n].*\n)*)", source, re.M)
    page = f"# {header.name}\n\n```c\n#include <threadplan/{header.name}>\n```\n\n"
    for comment, code in entries:
        names = ["".join(found) for found in DECLARED.findall(code)]
        if names or code.startswith("enum"):
            page += f"## {', '.join(names) or 'Constants'}\n\n{prose(comment)}\n```c\n{code}```\n\n"
        elif comment:
            page += prose(comment) + "\n"
    return page


def c_pages() -> Iterator[tuple[str, str]]:
    headers = sorted(ROOT.glob("include/threadplan/*.h"), key=lambda h: (h.stem != "threadplan", h))
    index = (
        "# C\n\n[Python and C](../api.md#c) has a first program.\n\n| Header | Holds |\n|---|---|\n"
    )
    for header in headers:
        first = re.split(r"\.\s", re.sub(r"\n?// ?", " ", header.read_text()))[0].strip()
        index += f"| [{header.name}](c/{header.stem}.md) | {first} |\n"
    yield "c.md", index
    yield from ((f"c/{header.stem}.md", header_page(header)) for header in headers)


def python_page() -> str:
    def section(module: str, members: str) -> str:
        options = f"   :members: {members}\n   :undoc-members:\n"
        return f"\n## {module}\n\n```{{eval-rst}}\n.. automodule:: {module}\n{options}```\n"

    page = "# Python\n\n[Python and C](../api.md) has examples. Shapes are in square brackets.\n"
    page += (
        "\n## The planner\n\n```{eval-rst}\n.. autoclass:: threadplan.Planner\n   :members:\n```\n"
    )
    page += section("threadplan", "\n   :exclude-members: Planner")
    return page + "".join(section(f"threadplan.{name}", some) for name, some in MODULES.items())


def pages(thread: Path) -> dict[str, str]:
    """By their paths under docs/reference."""
    return dict([*command_pages(thread), ("python.md", python_page()), *c_pages()])
