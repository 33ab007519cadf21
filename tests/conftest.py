"""Fixtures for the tests that run the built programs."""

import gc
import os
import sys

import pytest

pytest.register_assert_rewrite("programs", "rigs")
from programs import BUILD, ROOT, Program  # noqa: E402

os.environ["THREAD_LIBRARY"] = str(BUILD / "libthreadplan.so")
os.environ["THREAD_PYTHON"] = sys.executable
gc.disable()  # it would search what is being imported again and again, and once more at the end


def pytest_collection_finish():
    gc.freeze()
    gc.enable()


@pytest.fixture
def thread(tmp_path):
    """The command, with `tmp_path` as its working directory."""
    return Program(BUILD / "thread", tmp_path)


@pytest.fixture
def shim_environment(tmp_path):
    """Makes `--device cuda` load the emulated GPU, whose timings stay out of the user's cache."""
    folders = [str(BUILD / "tests" / "cuda_shim"), os.environ.get("LD_LIBRARY_PATH")]
    libraries = ":".join(filter(None, folders))
    return os.environ | {"LD_LIBRARY_PATH": libraries, "XDG_CACHE_HOME": str(tmp_path / "cache")}


@pytest.fixture
def rewrite(tmp_path):
    """tests/tools/rewrite.c"""
    return Program(BUILD / "tests" / "rewrite", tmp_path)


@pytest.fixture
def echo_options(tmp_path):
    """tests/tools/echo_options.c"""
    return Program(BUILD / "tests" / "echo_options", tmp_path)


@pytest.fixture(scope="session")
def root():
    """The repository."""
    return ROOT
