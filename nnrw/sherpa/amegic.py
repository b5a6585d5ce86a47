"""Compiling the amplitudes that Amegic writes out, once per process and installation."""

import hashlib
import logging
import shutil
import subprocess
from pathlib import Path

import loky

from nnrw.base.cache import cache_folder
from nnrw.base.errors import NnrwError
from nnrw.sherpa.build import first_wins
from nnrw.sherpa.installation import Installation, rivet_config, tool_environment
from nnrw.sherpa.process import tail

_SOURCES = Path("Process", "Amegic")
_LIBRARIES = _SOURCES / "lib"


def build_amegic_libraries(installation: Installation, folder: Path) -> bool:
    """Do so if Sherpa 3 has stopped in `folder` to ask for them, and return whether it has."""
    script = folder / "makelibs"
    if installation.major != 3 or not script.exists():
        return False
    digest = hashlib.sha256(repr(installation).encode())
    for source in sorted((folder / _SOURCES).glob("P?_*/**/*.[CH]")):
        digest.update(str(source.relative_to(folder)).encode() + source.read_bytes())
    place = cache_folder() / f"Amegic-{digest.hexdigest()[:16]}"
    if not place.exists():
        logging.getLogger("nnrw").warning("compiling Amegic's libraries; later runs reuse them")
        with first_wins(place) as draft:
            _compile(installation, folder, draft)
    shutil.copytree(place, folder / _LIBRARIES, dirs_exist_ok=True)
    script.unlink()
    return True


def _compile(installation: Installation, folder: Path, target: Path) -> None:
    """Work on a copy, because every job gets one of the folder."""
    environment = {"CXX": rivet_config("--cxx"), **tool_environment()}
    for tool in "cmake", "make":
        if not shutil.which(tool, path=environment["PATH"]):
            raise NnrwError(
                f"Amegic's libraries take {tool} to build; install it, as `make env` does"
            )
    work = target / "work"
    shutil.copytree(folder / _SOURCES, work / _SOURCES)
    result = subprocess.run(
        ["bash", folder.absolute() / "makelibs", "-j", str(loky.cpu_count())],
        cwd=work,
        env={**environment, "SHERPA_CMAKE_PATH": f'"{installation.prefix}/share/SHERPA-MC"'},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    # The script goes on after an error, and ends with status 0.
    wanted = (f"libProc_{sources.name}.so" for sources in (work / _SOURCES).glob("P?_*"))
    if not all((work / _LIBRARIES / name).exists() for name in wanted):
        raise NnrwError(f"Amegic's libraries did not compile:\n{tail(result.stdout)}")
    shutil.copytree(work / _LIBRARIES, target, dirs_exist_ok=True)
    shutil.rmtree(work)
