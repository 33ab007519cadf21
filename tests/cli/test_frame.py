"""What every command shares: flags, results, progress and exit codes."""

import os
import pty
import re

import pytest


def test_every_command_has_help_with_an_example(thread):
    commands = re.findall(r"^  (\w+(?: \w+)?)  ", thread("--help").stdout, re.MULTILINE)
    assert "info" in commands
    for command in commands:
        text = thread(*command.split(), "--help").stdout
        assert f"Example:\n  thread {command} " in text
        for flag in ("--json", "--seed", "--threads", "--device"):
            assert flag in text
    assert "Example:" in thread.json("info", "--help")["message"]


def test_help_is_grouped(thread):
    listed = re.findall(r"^  (\w+) \S+  ", thread("bench", "--help").stdout, re.MULTILINE)
    assert set(listed) == {"bench"}
    groups = re.findall(r"^(\w.*):\n((?:  .*\n)+)", thread("run", "--help").stdout, re.MULTILINE)
    assert len(dict(groups)) == len(groups) > 5
    assert "--rig FILE" in dict(groups)["On a real robot"]
    assert "--margin M" in dict(groups)["Clearance and free space"]


def test_version(thread):
    assert thread("--version").stdout == f"thread {thread.json('--version')['version']}\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "expected one of"),
        (["inof"], "did you mean 'info'?"),
        (["info"], "FILE is required"),
        (["info", "a", "b"], "unexpected argument 'b'"),
        (["info", "a", "--sed=1"], "unknown flag --sed; did you mean '--seed'?"),
        (["info", "a", "--seed"], "--seed needs a value"),
    ],
)
def test_usage_errors_are_json_too(thread, arguments, words):
    result = thread.json(*arguments, code=2)
    assert result["status"] == "bad_usage" and words in result["message"]


def test_json_survives_any_file_name(thread):
    name = os.fsdecode(b'\xff"\n\xc3\xa9\xed\xa0\x80.ply')
    assert thread.json("info", name, code=2)["message"].startswith('?"\né???.ply')
    thread.json("info", "é/" * 400, code=2)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_failed_write_to_standard_output(thread, flags):
    reader, writer = os.pipe()
    os.close(reader)
    assert "standard output" in thread("--version", *flags, code=1, stdout=writer).stderr
    os.close(writer)


def test_values(echo_options):
    found = echo_options.json(
        *["--goal", "-0.4,-2, 1e-3", "--margin", "-0.1", "a b", "--count=1e3"],
        *["--seed", 2**40, "--threads", 3, "--device", "cpu"],
    )
    assert found == {
        "status": "ok",
        "message": "done",
        "input_file": "a b",
        "count": 1000,
        "margin": -0.1,
        "goal": [-0.4, -2, 0.001],
        "seed": 2**40,
        "threads": 3,
        "on_cpu": True,
    }
    assert echo_options.json("a")["margin"] is None


def test_readable_results(echo_options):
    done = echo_options("--margin", "0.1", "--goal", "1,2,3", "--", "-a")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert lines == ["input file -a", "count 4", "margin 0.1 m", "goal 1, 2, 3", "on cpu no"]
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("flag", "values"),
    [
        ("--count", ["0", "1001", "1.5", "3x", "", "0x10"]),
        ("--margin", ["nan", "inf", "0.2", "0,05", "2mm"]),
        ("--goal", ["1,2", "1,2,3,4", "1,,3", ",1,2,3", "1 2", "1,2,nan", "1," * 99 + "1"]),
        ("--seed", ["-1", "1.5", str(2**64)]),
        ("--threads", ["0", "-2"]),
        ("--device", ["gpu"]),
    ],
)
def test_bad_values(echo_options, flag, values):
    for value in values:
        done = echo_options("a", flag, value, code=2)
        assert done.stderr.startswith(f"thread: {flag}") and done.stdout == ""


def test_outputs_are_checked_first(echo_options, tmp_path):
    (tmp_path / "scan").write_text("kept")
    (tmp_path / "link").symlink_to("scan")
    for output in ("scan", "./scan", "link"):
        assert "would replace the input" in echo_options("scan", "-o", output, code=2).stderr
    assert "folder does not exist" in echo_options("scan", "-o", "no/plan", code=2).stderr
    echo_options("scan", "-o", "plan")
    assert sorted(os.listdir(tmp_path)) == ["link", "scan"]
    assert (tmp_path / "scan").read_text() == "kept"


def test_progress(echo_options):
    state = r"40/100, 0:\d\d:\d\d left, loss 1"
    assert re.fullmatch(f"work: {state}\n", echo_options("a", "--slow").stderr)
    screen, terminal = pty.openpty()
    echo_options("a", "--slow", stderr=terminal)
    assert re.match(rf"\rwork \[#{{8}}\.{{12}}\] {state}", os.read(screen, 1000).decode())
    os.close(screen)
    os.close(terminal)
