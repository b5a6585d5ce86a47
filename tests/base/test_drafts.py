"""A rerun clears the drafts of killed commands, and never those of running ones."""

import errno
import fcntl
import os
import subprocess
import sys
import time

import pytest

from nnrw.base import drafts
from nnrw.base.output import filling, replacing

WRITER = """
import sys
from nnrw.base import drafts, output
{setup}
with output.{writer}("out") as draft:
    (draft / "part" if draft.is_dir() else draft).write_text("theirs")
    print(flush=True)
    sys.stdin.read()
"""
# As a file system whose locks hold on one host only appears from another.
ELSEWHERE = "drafts._host = lambda: b'elsewhere'; drafts.fcntl.flock = lambda *_: None"


@pytest.fixture
def start(tmp_path):
    """Start a command that waits with its draft half-written."""
    started = []

    def start(writer, setup=""):
        command = [sys.executable, "-c", WRITER.format(writer=writer, setup=setup)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen(command, cwd=tmp_path, **pipes))
        assert started[-1].stdout.readline()
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def rerun(writer, path):
    with {"replacing": replacing, "filling": filling}[writer](path) as draft:
        (draft / "part" if draft.is_dir() else draft).write_text("ours")


def hidden(folder):
    return list(folder.rglob(".*"))


def age(folder):
    long_ago = time.time() - 2 * drafts.GRACE_SECONDS
    for draft in hidden(folder):
        os.utime(draft, (long_ago, long_ago))


@pytest.mark.parametrize("writer", ["replacing", "filling"])
@pytest.mark.parametrize("existed", [False, True])
def test_a_killed_command_is_cleared_up(start, tmp_path, writer, existed):
    if existed:
        rerun(writer, tmp_path / "out")
    process = start(writer)
    process.kill()
    process.wait()
    assert hidden(tmp_path)
    rerun(writer, tmp_path / "out")
    assert not hidden(tmp_path)


@pytest.mark.parametrize("writer", ["replacing", "filling"])
@pytest.mark.parametrize("setup", ["", ELSEWHERE])
def test_a_running_command_finishes(start, tmp_path, writer, setup):
    process = start(writer, setup)
    if not setup:
        age(tmp_path)
    rerun(writer, tmp_path / "out")
    process.communicate()
    assert process.returncode == 0
    assert [file.read_text() for file in tmp_path.rglob("*") if file.is_file()] == ["theirs"]


def test_another_hosts_draft_goes_once_it_is_old(start, tmp_path):
    process = start("replacing", ELSEWHERE)
    process.kill()
    process.wait()
    age(tmp_path)
    rerun("replacing", tmp_path / "out")
    assert not hidden(tmp_path)


def test_a_file_system_without_locks(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    with replacing(tmp_path / "slow") as draft:
        draft.write_text("slow")
        rerun("replacing", tmp_path / "quick")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["quick", "slow"]
