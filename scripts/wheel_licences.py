"""Copies the licence of each library that a wheel will hold into it, with a list of their origins.

Usage: wheel_licences.py PREFIX UNPACKED_WHEEL. scripts/wheel.sh runs it.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# Every manylinux system has these, so auditwheel leaves them out.
SYSTEM = re.compile(r"lib(z|stdc\+\+|gcc_s)\.so")


class Package(NamedTuple):
    name: str
    origin: str
    licences: list[Path]


def output_of(*command: str | Path, **environment: str) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def held_libraries(prefix: Path, native: Path) -> set[str]:
    private = list((native / "lib/threadplan").iterdir())
    programs = [native / "bin/thread", native / "lib/libthreadplan.so", *private]
    listing = output_of("ldd", *programs, LD_LIBRARY_PATH=str(prefix / "lib"))
    needed = re.findall(rf"=> {re.escape(str(prefix))}/lib/(?:\./)*(\S+)", listing)
    copied = [path.name for path in private if (prefix / "lib" / path.name).exists()]
    held = ["libhdf5.a", *(name for name in needed + copied if not SYSTEM.match(name))]
    return {(prefix / "lib" / name).resolve().name for name in held}


def packages(prefix: Path) -> Iterator[tuple[Package, set[str]]]:
    """Each with the names of its files."""
    for path in prefix.glob("conda-meta/*.json"):
        record = json.loads(path.read_text())
        name, folder = record["name"], Path(record["extracted_package_dir"])
        licences = [file for file in folder.glob("info/licenses/**/*") if file.is_file()]
        licences += [prefix / file for file in record["files"] if "share/licenses/" in file]
        if record["license"].startswith("GPL-3.0"):  # GCC's libraries give only their exception
            licences.append(Path("/usr/share/common-licenses/GPL-3"))
        home = json.loads((folder / "info/about.json").read_text()).get("home")
        origin = f"{record['version']} ({record['license']}), as built by conda-forge from {home}"
        yield Package(name, origin, licences), {f.removeprefix("lib/") for f in record["files"]}
    for path in prefix.glob("debian/*.deb"):
        name, version, _ = path.name.split("_")
        origin = f"{version}, as built by Debian, where `apt-get source {name}` gives its source"
        licences = [prefix / "debian/usr/share/doc" / name / "copyright"]
        cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", licences[0].read_text())
        listing = output_of("dpkg", "--contents", path).splitlines()
        files = {line.rpartition("/")[2] for line in listing}
        yield Package(name, origin, licences + [Path(file) for file in set(cited)]), files


def cuda_runtime() -> Package:
    toolkit = Path(shutil.which("nvcc") or sys.exit("nvcc is not on PATH")).resolve().parents[1]
    licences = [*toolkit.glob("EULA.txt"), *toolkit.glob("**/nvidia_cuda_runtime*/licenses/*")]
    return Package("cuda-runtime", "by NVIDIA, linked into libthreadplan_cuda.so", licences)


def main(prefix: Path, wheel: Path) -> None:
    native = wheel / "threadplan/native"
    wanted = held_libraries(prefix, native)
    owners = [(package, files) for package, files in packages(prefix) if files & wanted]
    if unknown := wanted.difference(*(files for _, files in owners)):
        sys.exit(f"no package owns {', '.join(unknown)}")
    mujoco = list((native / "share/doc/threadplan/mujoco").iterdir())
    held = [Package("mujoco", "from its own wheel", mujoco), cuda_runtime()]
    folder = next(wheel.glob("*.dist-info")) / "licenses/bundled"
    lines = ["This wheel holds these libraries. The folder of each has its licence.", ""]
    for package in sorted(held + [package for package, _ in owners]):
        if not package.licences:
            sys.exit(f"the licence of {package.name} was not found")
        (folder / package.name).mkdir(parents=True)
        for licence in package.licences:
            shutil.copyfile(licence, folder / package.name / licence.name)
        lines.append(f"{package.name} {package.origin}")
    (folder / "README").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
