"""Running the built programs."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("THREAD_BUILD", ROOT / "build")).resolve()


class Program:
    """A built program, run in a folder of its own. Every run asserts its exit code."""

    def __init__(self, path, folder):
        self.path = path
        self.folder = folder

    def __call__(self, *arguments, code=0, **options):
        """Returns the finished process. `options` go to subprocess.run."""
        defaults = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            encoding="utf-8",
            errors="surrogateescape",
            check=False,
            **(defaults | options),
        )
        assert done.returncode == code, f"{done.stdout}\n{done.stderr}"
        # A sanitizer's finding exits with 1, as an expected failure may.
        assert "Sanitizer" not in (done.stderr or ""), done.stderr
        return done

    def json(self, *arguments, code=0, **options):
        """Adds --json, and returns the one object that standard output must be."""
        done = self(*arguments, "--json", code=code, **options)
        result = json.loads(done.stdout.encode(), parse_constant=pytest.fail)
        assert (result["status"] == "ok") == (code == 0)
        assert result["message"]
        return result
