"""Finding Sherpa and Rivet, and the environment that they need."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike

_VERSION_HEADER = "include/SHERPA-MC/ATOOLS/Org/CXXFLAGS.H"


@dataclass(frozen=True)
class Installation:
    """A Sherpa and the Rivet that goes with it."""

    prefix: Path
    version: str
    rivet_version: str
    rivet_libraries: Path

    @property
    def major(self) -> int:
        return int(self.version[0])

    @property
    def executable(self) -> Path:
        return self.prefix / "bin" / "Sherpa"

    def environment(self) -> dict[str, str]:
        """Return the environment for Sherpa, working in a copy of a prepared folder."""
        # Sherpa's own LHAPDF must come before Rivet's, and Rivet's C++ library before the system's.
        libraries = [*self.prefix.glob("lib*/SHERPA-MC"), self.rivet_libraries]
        return {
            **tool_environment(),
            "LD_LIBRARY_PATH": _prepend("LD_LIBRARY_PATH", libraries),
            "RIVET_ANALYSIS_PATH": _prepend("RIVET_ANALYSIS_PATH", [Path()]),
            "LHAPDF_DATA_PATH": _prepend(
                "LHAPDF_DATA_PATH", [Path(), self.prefix / "share/SHERPA-MC"]
            ),
            "OMP_NUM_THREADS": "1",
        }


def tool_environment() -> dict[str, str]:
    """Return the environment with this Python's tools on the PATH, as if it were activated."""
    tools = Path(sys.executable).parent
    missing = [] if str(tools) in os.get_exec_path() else [tools]
    return {**os.environ, "PATH": _prepend("PATH", missing)}


def find_installation(sherpa: PathLike | None = None) -> Installation:
    """Find Sherpa at the path given, else through Sherpa-config, else as the PyPI wheel."""
    prefix = _default_prefix() if sherpa is None else _prefix_of(Path(sherpa))
    header = (prefix / _VERSION_HEADER).read_text(encoding="utf-8")
    version = ".".join(
        "".join(re.findall(rf'#define SHERPA_{part} "(.*)"', header))
        for part in ("VERSION", "SUBVERSION")
    )
    if not version.startswith(("2.2.", "3.")):
        raise NnrwError(f"{prefix}: holds Sherpa {version}, and nnrw needs 2.2 or 3")
    rivet_version = rivet_config("--version")
    if int(rivet_version.split(".")[0]) < 4:
        raise NnrwError(f"found Rivet {rivet_version}, and nnrw needs 4 or newer")
    return Installation(prefix, version, rivet_version, Path(rivet_config("--libdir")))


def _default_prefix() -> Path:
    if config := shutil.which("Sherpa-config", path=tool_environment()["PATH"]):
        return _prefix_of(Path(config))
    try:
        return _prefix_of(Path(str(importlib.metadata.distribution("sherpa-mc").locate_file(""))))
    except importlib.metadata.PackageNotFoundError:
        raise NnrwError(
            "found no Sherpa: put Sherpa-config on the PATH, give --sherpa PATH, "
            "or `pip install --pre sherpa-mc`"
        ) from None


def _prefix_of(path: Path) -> Path:
    # The wheel's Sherpa-config prints dead paths, so the layout has to tell.
    for prefix in (path.resolve(), *path.resolve().parents[:2]):
        if path.exists() and all((prefix / f).is_file() for f in ("bin/Sherpa", _VERSION_HEADER)):
            return prefix
    raise NnrwError(f"{path}: is not a Sherpa installation with bin/Sherpa and include/SHERPA-MC")


def rivet_config(option: str) -> str:
    try:
        return subprocess.check_output(
            ["rivet-config", option], env=tool_environment(), encoding="utf-8"
        ).strip()
    except (FileNotFoundError, subprocess.CalledProcessError):
        raise NnrwError(
            "found no working rivet-config on the PATH: install Rivet 4, as from conda-forge"
        ) from None


def _prepend(variable: str, folders: list[Path]) -> str:
    # Sherpa works in another folder, where the user's relative paths would lead nowhere.
    inherited = [
        Path(entry).absolute() for entry in os.environ.get(variable, "").split(":") if entry
    ]
    return ":".join(map(str, [*folders, *inherited]))
