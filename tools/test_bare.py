"""Install the wheel in a venv without YODA, Rivet or Sherpa, and run the demo and tests there.

Usage: python tools/test_bare.py [PYTEST OPTIONS]

The venv links to this environment's copies of what the wheel declares, and to nothing else, so
it downloads no torch and an undeclared import fails.
"""

import importlib.metadata
import os
import runpy
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
ABSENT = ["yoda", "rivet", "lhapdf", "pythia8", "snakemake"]
CHECK = f"""
import importlib.util, sys, nnrw, nnrw_toy
assert not any(map(importlib.util.find_spec, {ABSENT})), "the venv is not bare"
assert all(m.__file__.startswith(sys.prefix) for m in (nnrw, nnrw_toy)), "not the wheel's code"
"""


def dependencies(name: str, extras: frozenset[str], seen: set[tuple[str, frozenset[str]]]) -> None:
    """Add to `seen` all that an installed distribution needs, directly or not."""
    for needed in map(Requirement, importlib.metadata.requires(name) or []):
        key = needed.name, frozenset(needed.extras)
        applies = not needed.marker or any(
            needed.marker.evaluate({"extra": extra}) for extra in {"", *extras}
        )
        if applies and key not in seen:
            seen.add(key)
            dependencies(*key, seen)


def link_dependencies(packages: Path) -> None:
    """Link the dependencies of nnrw and its tests into a site-packages folder."""
    needed: set[tuple[str, frozenset[str]]] = set()
    dependencies("nnrw", frozenset({"test"}), needed)
    for name, _ in needed:
        distribution = importlib.metadata.distribution(name)
        source = Path(str(distribution.locate_file("")))
        tops = {file.parts[0] for file in distribution.files or []} - {"..", "__pycache__"}
        for path in [*(source / top for top in tops), *source.glob(f"{name}-*.egg-info")]:
            if not (packages / path.name).is_symlink():
                (packages / path.name).symlink_to(path)


def main(folder: Path, options: list[str]) -> None:
    bare = folder / "venv"
    python = bare / "bin" / "python"
    environment = {**os.environ, "PATH": f"{python.parent}:{os.defpath}", "PYTHONPATH": ""}

    def run(*command: object) -> None:
        subprocess.run(list(map(str, command)), cwd=folder, env=environment, check=True)

    run(sys.executable, "-m", "build", "--quiet", "--no-isolation", "--outdir", folder, ROOT)
    venv.create(bare, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(bare)}))
    link_dependencies(packages)
    (wheel,) = folder.glob("*.whl")
    pip = sys.executable, "-m", "pip", "--python", python
    run(*pip, "install", "--quiet", "--no-index", f"{wheel}[test]")
    # Tests import benchmarks/ from the checkout, which comes after the wheel on the path.
    (packages / "checkout.pth").write_text(str(ROOT), encoding="utf-8")
    run(python, "-c", CHECK)
    run(python.with_name("nnrw"), "demo")
    markers = ["samples", *runpy.run_path(str(ROOT / "tests" / "conftest.py"))["TOOLS"]]
    unmarked = f"not ({' or '.join(markers)})"
    run(python, "-m", "pytest", "-o", "pythonpath=", "-m", unmarked, *options, ROOT / "tests")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="nnrw-bare-") as scratch:
        try:
            main(Path(scratch).resolve(), sys.argv[1:])
        except subprocess.CalledProcessError as failure:
            sys.exit(failure.returncode)
