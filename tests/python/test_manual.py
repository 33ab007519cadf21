"""The manual's examples and links. Each page runs in order, in a folder with the files it names."""

import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest

import bags
import depth_views as views
import reference
import rigs
from examples import PAGES, examples_of, furnish
from programs import BUILD, ROOT, Program

# These start in an empty folder, and may have no example that is not run.
FOR_NEWCOMERS = [ROOT / "README.md", *ROOT.glob("docs/tutorials/*.md")]
# What scripts/packages.sh and the rest of the tests run instead.
INSTALLING = re.compile(r"scripts/(demo|test)\.sh|pip install threadplan-\*\.whl|export PATH=")
# These need a device, a download or minutes, so only their flags are checked.
NOT_RUN = re.compile(
    r"--endpoint|^cable|^g1|^tune|--routing|"
    r"emulate|teleop|--goal-text|--robot arm|tables( --quick)?$|mine.h5 --seed|bench confidence"
)
SHORTENED = {
    "demos": {"--count": "8"},
    "rollouts": {"--count": "2", "--examples": "2"},
    "route --setting": {"--episodes": "1"},
    "train router": {"--steps": "2"},
    "train planner": {"--steps": "2"},
    "train": {"--steps": "32", "--scenes": "8", "--cloning-updates": "2", "--dagger-updates": "2"},
    "bench": {"--episodes": "1", "--scenes": "1"},
    "inspect --explore": {"--views": "4"},
    "inspect": {"--attempts": "60", "--spacing": "0.03"},
    "calibrate": {"--samples": "1000", "--yes": None},
    "run --rig": {"--goal": "0.9,0.1,0.35", "--yes": None},
}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    thread = Program(BUILD / "thread", folder)
    wall = "{distance: 0.8, holes: [{y: 0.1, z: 0.35, diameter: 0.07}]}"
    (folder / "scene.yaml").write_text(f"walls: [{wall}]\ngoal: [0.9, 0.1, 0.35]\n")
    (folder / "goals.csv").write_text("x,y,z\n0.9,0.1,0.35\n0.6,-0.2,0.4\n")
    furnish(folder)
    with bags.Bag(folder / "recording.mcap") as bag:
        bag.transform("base_link", "optical", bags.matrix(views.moved(0.1)))
        bag.camera()
        depths = views.cast(views.moved(0.1), [views.BACKDROP], np.array([0.1, 0.35, 0.08]))
        bag.image(0, bags.millimetres(depths))
    thread("scan", "scene.yaml", "-o", "views")
    thread("cloud", "views", "-o", "scan.ply")
    thread("plan", "scan.ply", "--goal", "0.9,0.1,0.35", "-o", "plan.h5")
    thread("demos", "--family", "size", "--count", 8, "-o", "demos.h5")
    rigs.calibrated(folder, "ur5", emulator={})
    return folder


def run_command(thread, line):
    """Returns what it printed, or None if only its flags can be checked."""
    words = shlex.split(line, comments=True)[1:]
    status = re.search(r"# exits with (\d)", line)
    line = " ".join(words)
    flags = thread(*words[: 2 if words[0] in ("train", "bench") else 1], "--help").stdout
    assert all(re.search(rf"{word}\s", flags) for word in words if word.startswith("--")), line
    if NOT_RUN.search(line):
        return None
    for flag, value in next((v for k, v in SHORTENED.items() if line.startswith(k)), {}).items():
        if flag in words:
            words[words.index(flag) + 1] = value
        elif flag in flags:
            words += filter(None, (flag, value))
    if words[0] == "demos":  # the page makes its own, in place of the sample
        (thread.folder / words[words.index("-o") + 1]).unlink(missing_ok=True)
    if ">" in words:
        (thread.folder / words[-1]).write_text(thread(*words[:-2]).stdout)
        return ""
    return thread(*words, code=int(status[1]) if status else 0).stdout


def run_c(code, folder):
    linking = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lthreadplan"]
    subprocess.run(
        ["cc", "-xc", "-", f"-I{ROOT}/include", *linking], input=code.encode(), check=True
    )
    assert "frames" in Program("./a.out", folder)().stdout


def assert_shown_in(printed, shown):
    """The words of each line that a page shows must have been printed. Its numbers may vary."""
    words = [re.findall(r"[a-z]+", line) for line in printed.splitlines()]
    for line in shown.splitlines():
        assert re.findall(r"[a-z]+", line) in words, f"{line}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_examples_run(page, samples, thread, monkeypatch):
    runs_whole = page in FOR_NEWCOMERS
    if runs_whole:
        furnish(thread.folder)
    else:
        shutil.copytree(samples, thread.folder, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(thread.folder)
    names, printed = {"input": lambda _: "y"}, ""
    for file, language, code in examples_of(page):
        if file:
            (thread.folder / file).write_text(code)
        elif language == "python" and "import torch" not in code:  # test_pytorch.py runs those
            exec(code, names)
        elif language == "c" and "main(" in code:
            run_c(code, thread.folder)
        elif language == "sh":
            lines = code.replace("\\\n", "").splitlines()
            lines = [line for line in lines if not INSTALLING.match(line)]
            outputs = [run_command(thread, line) for line in lines if line.startswith("thread ")]
            assert not runs_whole or (len(outputs) == len(lines) and None not in outputs), code
            printed = "".join(filter(None, outputs))
        elif runs_whole:
            assert_shown_in(printed, code)


def test_links_lead_somewhere():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md", ROOT / "bench/README.md"]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            text = target.read_text().lower() if anchor and target.exists() else ""
            headings = re.findall(r"^#+ (.*)", text, re.M)
            anchors = [re.sub(r"[^\w -]", "", line).replace(" ", "-") for line in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_reference_leaves_nothing_out(thread):
    pages = reference.pages(BUILD / "thread")
    commands = [name for name in pages if name.startswith("command/")]
    assert len(commands) == (ROOT / "cli/command.h").read_text().count(" X(")
    for flag in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", thread("run", "--help").stdout, re.M):
        assert re.search(rf"`(-\w, )?{flag}[ `]", pages["command/run.md"] + pages["command.md"]), (
            flag
        )
    for header in ROOT.glob("include/threadplan/*.h"):
        page = pages[f"c/{header.stem}.md"]
        source = header.read_text()
        for name in re.findall(r"^\w.*?\b(tp_\w+)\(", source, re.M):
            assert re.search(rf"^## .*\b{name}\b", page, re.M), name
        for line in re.findall(r"^(?:  |// )(.*)", source, re.M):
            assert line in page or "docs/" in line, line
