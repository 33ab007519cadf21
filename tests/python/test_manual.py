"""The manual's examples and links. Each page runs in order, in a folder with the files it names."""

import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest

import bags
import depth_views as views
import rigs
from programs import BUILD, ROOT, Program

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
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
    (folder / "configs").symlink_to(ROOT / "configs")
    with bags.Bag(folder / "recording.mcap") as bag:
        bag.transform("base_link", "optical", bags.matrix(views.moved(0.1)))
        bag.camera()
        depths = views.cast(views.moved(0.1), [views.BACKDROP], np.array([0.1, 0.35, 0.08]))
        bag.image(0, bags.millimetres(depths))
    thread("scan", "scene.yaml", "-o", "views")
    thread("cloud", "views", "-o", "scan.ply")
    thread("plan", "scan.ply", "--goal", "0.9,0.1,0.35", "-o", "plan.h5")
    thread("demos", "--family", "size", "--count", 8, "-o", "demos.h5")
    thread("calibrate", rigs.write(folder, "ur5", {}, emulator={}), "--yes", "--samples", 2000)
    return folder


def run_command(thread, words):
    line = " ".join(words)
    flags = thread(*words[: 2 if words[0] in ("train", "bench") else 1], "--help").stdout
    assert all(re.search(rf"{word}[= ]", flags) for word in words if word.startswith("--")), line
    if NOT_RUN.search(line):
        return
    for flag, value in next((v for k, v in SHORTENED.items() if line.startswith(k)), {}).items():
        if flag in words:
            words[words.index(flag) + 1] = value
        elif flag in flags:
            words += filter(None, (flag, value))
    if words[0] == "demos":  # the page makes its own, in place of the sample
        (thread.folder / words[words.index("-o") + 1]).unlink(missing_ok=True)
    thread(*words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, samples, thread, monkeypatch):
    shutil.copytree(samples, thread.folder, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(thread.folder)
    names, text = {"input": lambda _: "y"}, page.read_text()
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
        if language == "python" and "import torch" not in code:  # test_pytorch.py runs those
            exec(code, names)
        if language == "c" and "main(" in code:
            linking = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lthreadplan"]
            subprocess.run(
                ["cc", "-xc", "-", f"-I{ROOT}/include", *linking], input=code.encode(), check=True
            )
            assert "frames" in Program("./a.out", thread.folder)().stdout
        for line in re.findall(r"^thread (.*)", code, re.M) if language == "sh" else []:
            run_command(thread, shlex.split(line, comments=True))
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", line).replace(" ", "-") for line in headings
            ], path
