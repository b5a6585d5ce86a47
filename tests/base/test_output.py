"""Whatever goes wrong while writing, the previous output survives."""

import resource
import signal
import subprocess
import sys

import pytest

from nnrw.base.output import filling


@pytest.mark.parametrize(
    "name", ["bands.csv", "bands.json", pytest.param("bands.yoda", marks=pytest.mark.yoda)]
)
def test_a_full_disk(toy_model, tmp_path, name):
    toy_model.save(tmp_path / "toy.nnrw")
    (tmp_path / name).write_text("previous", encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "nnrw", "predict", "toy.nnrw", "--force", "-o", name],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 1
    assert done.stderr.startswith(f"nnrw: error: {name}: could not be written")
    assert (tmp_path / name).read_text(encoding="utf-8") == "previous"
    assert sorted(path.name for path in tmp_path.iterdir()) == [name, "toy.nnrw"]


def test_a_kill(tmp_path):
    (tmp_path / "model.nnrw").write_text("previous", encoding="utf-8")
    script = """
import os
from nnrw.base.output import replacing
with replacing("model.nnrw") as draft:
    draft.write_text("half")
    os.kill(os.getpid(), 9)
"""
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    )
    assert (tmp_path / "model.nnrw").read_text(encoding="utf-8") == "previous"


def test_a_folder_changes_only_if_all_of_it_was_made(tmp_path):
    def write(text, fail):
        with filling(tmp_path / "report") as draft:
            (draft / "index.html").write_text(text, encoding="utf-8")
            if fail:
                raise KeyboardInterrupt

    write("first", fail=False)
    (tmp_path / "report" / "notes.txt").touch()
    with pytest.raises(KeyboardInterrupt):
        write("half", fail=True)
    assert (tmp_path / "report" / "index.html").read_text(encoding="utf-8") == "first"
    write("second", fail=False)
    assert (tmp_path / "report" / "index.html").read_text(encoding="utf-8") == "second"
    assert sorted(path.name for path in (tmp_path / "report").iterdir()) == [
        "index.html",
        "notes.txt",
    ]
