"""Compiling the hooks and the analyses, once per source and installation."""

import hashlib
import logging
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nnrw.base.bundled import bundled
from nnrw.base.cache import cache_folder
from nnrw.base.drafts import drafting
from nnrw.base.errors import NnrwError
from nnrw.sherpa.installation import Installation, tool_environment
from nnrw.sherpa.process import tail

HOOKS = ("NNRWCouplings", "NNRWRivet")


@dataclass(frozen=True)
class _Target:
    name: str
    sources: list[Path]
    command: list[str]
    """Runs in a folder that holds copies of the sources."""


def analysis_files(source: Path) -> list[Path]:
    """Return an analysis's source and the metadata, labels and data that lie beside it."""
    beside = [source.with_suffix(end) for end in (".info", ".plot", ".yoda", ".yoda.gz")]
    return [source, *filter(Path.is_file, beside)]


def install_libraries(installation: Installation, analyses: Sequence[Path], folder: Path) -> None:
    """Put both hooks, NNRW_THRUST and the user's own analyses in `folder`."""
    hooks, plugin = bundled("sherpa_hooks"), bundled("rivet_plugin")
    shared = [hooks / "build.sh", *sorted(hooks.glob("*.h"))]
    thrust = [plugin / "build.sh", *analysis_files(plugin / "NNRW_THRUST.cc")]
    targets = [_Target("NNRW_THRUST", thrust, ["sh", "build.sh"])]
    for source in analyses:
        command = ["rivet-build", f"Rivet{source.stem}.so", source.name]
        targets.append(_Target(source.stem, analysis_files(source), command))
    for hook in HOOKS:
        command = ["sh", "build.sh", str(installation.prefix), hook]
        targets.append(_Target(hook, [*shared, hooks / f"{hook}.cc"], command))

    places = [_cache_place(target, installation) for target in targets]
    missing = {place: t for place, t in zip(places, targets, strict=True) if not place.exists()}
    if missing:
        names = ", ".join(target.name for target in missing.values())
        logging.getLogger("nnrw").warning(f"compiling {names}; later runs reuse them")
        with ThreadPoolExecutor() as pool:
            list(pool.map(_compile, missing.values(), missing))
    for place in places:
        for product in place.iterdir():
            if product.suffix not in (".cc", ".h", ".sh"):
                shutil.copy(product, folder)


@contextmanager
def first_wins(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder that becomes `folder`, unless another process made that meanwhile."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with drafting(folder.name, folder.parent.absolute()) as draft:
        draft.mkdir()
        yield draft
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise


def _cache_place(target: _Target, installation: Installation) -> Path:
    content = [target.command, installation, *(source.read_bytes() for source in target.sources)]
    return (
        cache_folder() / f"{target.name}-{hashlib.sha256(repr(content).encode()).hexdigest()[:16]}"
    )


def _compile(target: _Target, place: Path) -> None:
    with first_wins(place) as draft:
        for source in target.sources:
            shutil.copy(source, draft)
        result = subprocess.run(
            target.command,
            cwd=draft,
            env=tool_environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if result.returncode:
            raise NnrwError(f"{target.name} did not compile:\n{tail(result.stdout)}")
