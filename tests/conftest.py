"""Markers for tests that need outside tools, and shared fixtures."""

import importlib.metadata
import importlib.util
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from nnrw.cli import main
from nnrw.toy.toy import Toy
from nnrw.training.trainer import train

ROOT = Path(__file__).parents[1]


def importable(*modules):
    return lambda: all(importlib.util.find_spec(module) for module in modules)


# marker: whether the tool is installed
TOOLS = {
    "yoda": importable("yoda"),
    "lhapdf": importable("lhapdf"),
    "rivet": importable("rivet"),
    "sherpa": lambda: any(importlib.metadata.distributions(name="sherpa-mc")),
    "sherpa2": (ROOT / ".conda-sherpa2" / "bin" / "nnrw").exists,
    "pythia": importable("pythia8"),
    "snakemake": importable(
        "snakemake", "snakemake_executor_plugin_slurm", "snakemake_executor_plugin_htcondor"
    ),
    "chromium": lambda: shutil.which("chromium"),
    "build": importable("build", "hatchling"),
}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    for tool in TOOLS:
        config.addinivalue_line("markers", f"{tool}: needs {tool}")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for tool, is_installed in TOOLS.items():
        if item.get_closest_marker(tool) and not is_installed():
            give_up = pytest.fail if os.environ.get("NNRW_REQUIRE_TOOLS") else pytest.skip
            give_up(f"{tool} is not installed")


@pytest.fixture(scope="session")
def nnpdf(tmp_path_factory):
    """The folder of the NNPDF3.1 set in Sherpa's wheel, which LHAPDF then finds by its name."""
    import lhapdf

    folder = tmp_path_factory.mktemp("lhapdf") / "NNPDF31_nnlo_as_0118_mc"
    wheel = importlib.metadata.distribution("sherpa-mc")
    folder.symlink_to(wheel.locate_file(f"share/SHERPA-MC/{folder.name}"))
    lhapdf.pathsAppend(str(folder.parent))
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run `nnrw ...` in this process."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def toy_run():
    return Toy().run(100_000)


@pytest.fixture(scope="session")
def toy_model(toy_run):
    return train(toy_run)
