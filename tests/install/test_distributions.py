"""The sdist and the wheel made from it, used outside the checkout."""

import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from nnrw.histograms.yoda_io.file import YodaFile

ROOT = Path(__file__).parents[2]
PLACES = {
    "nnrw": "nnrw",
    "toy/nnrw_toy": "nnrw_toy",
    **{
        folder: f"nnrw/_bundled/{folder}"
        for folder in ("sherpa_hooks", "rivet_plugin", "run_cards", "workflow")
    },
}

pytestmark = pytest.mark.build


def call(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=900, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return folder


def test_the_wheel_holds_every_source_file_and_nothing_else(dist):
    expected = {
        f"{place}/{file.relative_to(ROOT / folder)}"
        for folder, place in PLACES.items()
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    with zipfile.ZipFile(*dist.glob("*.whl")) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_sdist_can_build_the_environment_and_holds_none(dist):
    with tarfile.open(*dist.glob("*.tar.gz")) as sdist:
        tops = {Path(name).parts[1] for name in sdist.getnames()}
    assert {"Makefile", "environment.yml", "tools", "tests"} <= tops
    hidden = {top for top in tops if top.startswith(".")}
    assert hidden <= {".ci", ".dockerignore", ".gitignore", ".python-version"}


@pytest.mark.yoda
@pytest.mark.sherpa2
def test_the_wheel_runs_trains_and_predicts_beside_a_sherpa_on_the_path(dist, tmp_path):
    """As in the Rivet/Sherpa image, where pip adds nnrw to generators that it did not install."""
    generators, tools = ROOT / ".conda-sherpa2" / "bin", tmp_path / "venv" / "bin"
    options = {"cwd": tmp_path, "env": {**os.environ, "PATH": f"{generators}:{os.defpath}"}}
    call(
        generators / "python", "-m", "venv", "--system-site-packages", "--without-pip", tools.parent
    )
    pip = tools / "python", "-m", "pip"
    call(*pip, "install", "--no-deps", "--ignore-installed", *dist.glob("*.whl"), **options)
    where = "from nnrw.base.bundled import bundled; print(bundled('run_cards'))"
    assert Path(call(tools / "python", "-c", where, **options)).is_relative_to(tmp_path)

    made = call(tools / "nnrw", "run", "thrust", "-n", "1000", "-o", "run", **options)
    assert "added 1000 events from Sherpa 2.2" in made
    call(tools / "nnrw", "train", "run", "-o", "model.nnrw", **options)
    call(tools / "nnrw", "predict", "model.nnrw", "--alphas", "0.12", "-o", "bands.yoda", **options)
    assert "/NNRW_THRUST/thrust" in YodaFile(tmp_path / "bands.yoda").spans
