"""Runs clang-tidy on the given files, with the compile commands of a build folder.

Most of its time goes to matching the same headers again in every file. So the checks that match
syntax see many files at once, included in one. The static analyser still sees each file alone: in a
batch it would follow calls into the other files, and spend its budget there.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Flags = tuple[str, ...]

TIDY = ["clang-tidy-14", "--quiet", "--config-file=.clang-tidy"]
# These look only at the file that is compiled, and not at those that it includes.
ALONE = ("clang-analyzer-", "readability-redundant-preprocessor")
BATCH_SIZE = 40


def run(command: list[str | Path]) -> str:
    """Returns what it printed if it failed, and otherwise nothing."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return ""
    return done.stdout + done.stderr or f"{command[0]} ended with {done.returncode}\n"


def flags_by_file(build: Path) -> dict[Path, list[Flags]]:
    """A file has several sets if it is compiled for several instruction levels."""
    found: dict[Path, list[Flags]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        words = shlex.split(entry["command"])
        found[Path(entry["file"])].append(tuple(words[1 : words.index("-o")]))
    return found


def joined(files: list[Path], folder: Path) -> Path:
    """Writes a file that includes them all, each with a `main` of another name."""
    parts = (
        f'#define main main_{index}\n#include "{file}"  // NOLINT\n#undef main\n'
        for index, file in enumerate(files)
    )
    with tempfile.NamedTemporaryFile("w", suffix=files[0].suffix, dir=folder, delete=False) as out:
        out.writelines(parts)
    return Path(out.name)


def compatible(files: list[Path], flags: Flags, folder: Path) -> list[Path]:
    """Those whose private names do not clash with an earlier one's."""
    command = ["clang-14", "-fsyntax-only", "-w", "-ferror-limit=0", *flags]
    while len(files) > 1 and (errors := run([*command, joined(files, folder)])):
        clashing = set(map(Path, re.findall(r"^(\S+):\d+:\d+: error", errors, re.MULTILINE)))
        rest = [file for file in files if file not in clashing]
        files = rest if len(rest) < len(files) else rest[: len(rest) // 2]
    return files


def batches(files: list[Path], flags: Flags, folder: Path) -> Iterator[list[Path]]:
    """Files that were left out get one more try, and are then batches of their own."""
    for _ in range(2):
        left = []
        for first in range(0, len(files), BATCH_SIZE):
            tried = files[first : first + BATCH_SIZE]
            batch = compatible(tried, flags, folder)
            left += [file for file in tried if file not in batch]
            if batch:
                yield batch
        files = left
    yield from ([file] for file in files)


def jobs(files: list[Path], build: Path, folder: Path) -> Iterator[list[list[str | Path]]]:
    """Each job is a command, and then those whose verdict stands if that one fails."""
    listed = subprocess.check_output([*TIDY, "--list-checks"], text=True).split()[2:]
    alone = "--checks=-*," + ",".join(name for name in listed if name.startswith(ALONE))
    together = "--checks=" + ",".join(f"-{name}*" for name in ALONE)
    known = flags_by_file(build)
    groups: dict[tuple[str, Flags], list[Path]] = defaultdict(list)
    for file in files:
        # A macro before the first include changes what the headers declare.
        first = re.search(r"^#\w+", file.read_text(encoding="utf-8"), re.MULTILINE)
        if file not in known or not first or first[0] != "#include":
            yield [[*TIDY, "-p", build, file]]
            continue
        for flags in known[file]:
            groups[file.suffix, flags].append(file)
    for (_, flags), group in groups.items():
        for batch in batches(group, flags, folder):
            if len(batch) == 1:
                yield [[*TIDY, batch[0], "--", *flags]]
                continue
            for file in batch:
                yield [[*TIDY, alone, file, "--", *flags]]
            sources = [joined(batch, folder), *batch]
            yield [[*TIDY, together, source, "--", *flags] for source in sources]


def findings(job: list[list[str | Path]]) -> str:
    found = run(job[0])
    return "".join(map(run, job[1:])) if found and job[1:] else found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("build", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    given = parser.parse_args()
    files = [file.resolve() for file in given.files]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(given.jobs) as pool:
        found = "".join(pool.map(findings, jobs(files, given.build, Path(folder))))
    print(found, end="")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
