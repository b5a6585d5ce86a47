"""Install the wheel in a venv without YODA, Rivet or Sherpa, and run the demo and tests there.

Usage: python tools/test_bare.py PYTHON [PYTEST OPTIONS]

The venv is one of PYTHON, and gets the latest release of each library that the wheel declares.
"""

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ABSENT = ["yoda", "rivet", "lhapdf", "pythia8", "snakemake"]
# Tests import benchmarks/ from the checkout, which comes after the wheel on the path.
LINK_CHECKOUT = f"""
import pathlib, sysconfig
pathlib.Path(sysconfig.get_path("purelib"), "checkout.pth").write_text({str(ROOT)!r}, "utf-8")
"""
CHECK = f"""
import importlib.util, sys, nnrw, nnrw_toy
assert not any(map(importlib.util.find_spec, {ABSENT})), "the venv is not bare"
assert all(m.__file__.startswith(sys.prefix) for m in (nnrw, nnrw_toy)), "not the wheel's code"
print("Python", sys.version)
"""


def main(folder: Path, interpreter: str, *options: str) -> None:
    python = folder / "venv" / "bin" / "python"
    environment = {
        **os.environ,
        "PATH": f"{python.parent}:{os.defpath}",
        "PYTHONPATH": "",
        "PYTHONDONTWRITEBYTECODE": "",  # or each process compiles torch again
        "OMP_NUM_THREADS": "1",  # the tests already run on every core
    }

    def run(*command: object) -> None:
        subprocess.run(list(map(str, command)), cwd=folder, env=environment, check=True)

    run(sys.executable, "-m", "build", "--quiet", "--no-isolation", "--outdir", folder, ROOT)
    # In the checkout, where .python-version chooses the interpreter.
    subprocess.run([interpreter, "-m", "venv", folder / "venv"], cwd=ROOT, check=True)
    (wheel,) = folder.glob("*.whl")
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", f"{wheel}[test]")
    run(python, "-c", LINK_CHECKOUT)
    run(python, "-c", CHECK)
    run(python.with_name("nnrw"), "demo")
    markers = runpy.run_path(str(ROOT / "tests" / "conftest.py"))["TOOLS"]
    unmarked = f"not ({' or '.join(markers)})"
    run(python, "-m", "pytest", "-o", "pythonpath=", "-m", unmarked, *options, ROOT / "tests")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="nnrw-bare-") as scratch:
        try:
            main(Path(scratch).resolve(), *sys.argv[1:])
        except subprocess.CalledProcessError as failure:
            sys.exit(failure.returncode)
