"""Reading many job files in short-lived processes.

YODA never frees about 16 bytes for each bin that it parses, which over a large run is gigabytes.
"""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from nnrw.histograms.yoda_io.file import MAX_BYTES, YodaFile

BATCH_FILES = 500
BATCH_BYTES = 64 << 20
"""On disk. The processes that read a batch end with it, which bounds what YODA leaks."""
MAX_WORKERS = 4
"""Each holds a whole file in memory, so there are fewer if that adds up to over `MAX_BYTES`."""

Result = TypeVar("Result")


def read_each(read: Callable[[Path], Result], files: Sequence[Path]) -> Iterator[Result]:
    """Yield `read` of each file, in order."""
    batches = list(_batches(files))
    # A worker of the user's own process pool may not start processes.
    if len(batches) == 1 or multiprocessing.current_process().daemon:
        yield from map(read, files)
        return
    import loky  # unlike multiprocessing, it neither forks threads nor runs the user's script again

    fitting = max(1, MAX_BYTES // YodaFile(max(files, key=_size)).size)
    for batch in batches:
        with loky.ProcessPoolExecutor(min(loky.cpu_count(), MAX_WORKERS, fitting)) as pool:
            yield from pool.map(read, batch)


def _batches(files: Sequence[Path]) -> Iterator[list[Path]]:
    batch: list[Path] = []
    size = 0
    for path in files:
        if len(batch) >= BATCH_FILES or (size >= BATCH_BYTES and len(batch) >= MAX_WORKERS):
            yield batch
            batch, size = [], 0
        batch.append(path)
        size += _size(path)
    yield batch


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0
