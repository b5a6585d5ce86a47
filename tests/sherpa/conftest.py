"""Real Sherpa runs, made once however many test processes there are."""

import fcntl
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from nnrw.sherpa import Setup, generate
from nnrw.sherpa.build import HOOKS
from nnrw.sherpa.cards import read_card
from nnrw.sherpa.installation import find_installation

ROOT = Path(__file__).parents[2]
ENVIRONMENTS = {3: Path(sys.executable).parents[1], 2: ROOT / ".conda-sherpa2"}


class Sherpa:
    """One Sherpa version, its `nnrw`, and a prepared run folder of a quick card."""

    def __init__(self, major, folder):
        self.major, self.folder = major, folder
        self.card = folder / ("quick.yaml" if major == 3 else "quick.dat")
        self.prepared = folder / "prepared"

    def write_card(self, path, name="thrust", shower=(), **settings):
        """Write a bundled card that integrates in a fraction of a second."""
        card = read_card(name, self.major)
        quick = {"INTEGRATION_ERROR": 0.1, "FINISH_OPTIMIZATION": 0}
        for key, value in {**quick, **settings}.items():
            card.set(key, value)
        for key, value in dict(shower).items():
            card.set(key, value, shower=True)
        path.write_text(card.text(), encoding="utf-8")
        return path

    def start(self, *arguments, **variables):
        """Start the installed command as a user who never activated the environment."""
        return subprocess.Popen(
            [ENVIRONMENTS[self.major] / "bin" / "nnrw", *map(str, arguments)],
            env={**os.environ, "PATH": "/usr/bin:/bin", **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def nnrw(self, *arguments, status=0, **variables):
        process = self.start(*arguments, **variables)
        output, _ = process.communicate(timeout=900)
        assert process.returncode == status, output
        assert "Traceback" not in output
        return output

    def copy(self, tmp_path):
        return shutil.copytree(self.prepared, tmp_path / "run")

    def by_hand(self, folder, card, *arguments):
        """Run Sherpa itself on a card, next to the libraries of the prepared folder."""
        installation = find_installation(ENVIRONMENTS[2] if self.major == 2 else None)
        shutil.copytree(self.prepared / "sherpa", folder)
        (folder / "couplings.yaml").unlink()
        (folder / card.file_name).write_text(card.text(), encoding="utf-8")
        environment = installation.environment()
        if self.major == 2:  # it finds its own Rivet
            del environment["LD_LIBRARY_PATH"]
        return subprocess.run(
            [installation.executable, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )


@contextmanager
def _shared_folder(name, tmp_path_factory):
    """Yield a folder that all test processes share, to one of them at a time."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def _prepared(major, tmp_path_factory):
    with _shared_folder(f"sherpa{major}", tmp_path_factory) as folder:
        sherpa = Sherpa(major, folder)
        if not (sherpa.prepared / "couplings.yaml").exists():
            sherpa.nnrw(
                "run", sherpa.write_card(sherpa.card), "--prepare-only", "-o", sherpa.prepared
            )
    return sherpa


@pytest.fixture(scope="session")
def sherpa3(tmp_path_factory):
    return _prepared(3, tmp_path_factory)


@pytest.fixture(scope="session")
def sherpa2(tmp_path_factory):
    return _prepared(2, tmp_path_factory)


@pytest.fixture(
    params=[
        pytest.param("sherpa3", marks=pytest.mark.sherpa),
        pytest.param("sherpa2", marks=pytest.mark.sherpa2),
    ]
)
def sherpa(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def by_hand(tmp_path):
    """`Sherpa.by_hand` in a new folder, which is returned with the result."""

    def run(sherpa, card, *arguments):
        folder = tmp_path / f"hand{len(list(tmp_path.glob('hand*')))}"
        return folder, sherpa.by_hand(folder, card, *arguments)

    return run


@pytest.fixture(scope="session")
def thrust_runs(sherpa3, tmp_path_factory):
    """A folder of run folders of `thrust-paper`.

    `weights` has its variations, and the plain runs lie at none of them. `cutoff` has them with
    Sherpa's default reweighting cutoff, which `nnrw run` would override.
    """
    with _shared_folder("thrust", tmp_path_factory) as runs:
        if not (runs / "cutoff").exists():
            path = sherpa3.write_card(runs / "card.yaml", "thrust-paper")
            generate(Setup(path, variations="card"), runs / "weights", 48_000)
            with ThreadPoolExecutor() as pool:
                plain = {
                    runs / "a0.113": Setup(path, alphas_mz=0.113),
                    runs / "a0.122_s0.8": Setup(path, alphas_mz=0.122, scale=0.8),
                }
                one_job = partial(generate, events=30_000, single_job=True)
                list(pool.map(one_job, plain.values(), plain))
            card = read_card(path, 3)
            card.set("REWEIGHT_SCALE_CUTOFF", None, shower=True)
            card.add_hooks(HOOKS)
            result = sherpa3.by_hand(runs / "hand", card, "-e", "3000")
            assert result.returncode == 0, result.stdout
            (runs / "cutoff").mkdir()
            for name in "couplings.yaml", "events.yoda.gz":
                shutil.copy(runs / "hand" / name, runs / "cutoff")
    return runs
