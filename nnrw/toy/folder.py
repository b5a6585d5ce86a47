"""Writing toy histories into a run folder, beside those of other seeds."""

import dataclasses
import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnrw_toy.start import EventWeights

from nnrw.base.errors import NnrwError
from nnrw.base.locks import filling_alone
from nnrw.histograms.yoda_io.write import write_objects
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.couplings_file import (
    COUPLINGS_NAME,
    couplings_to_mapping,
    read_couplings,
    write_couplings,
)
from nnrw.runs.job_records import JobRecord
from nnrw.runs.record_annotation import annotate
from nnrw.runs.run_folder import job_files
from nnrw.toy.histories import yoda_objects

if TYPE_CHECKING:
    from nnrw_toy.generate import Run as Histories


def write_seed(
    folder: Path, couplings: Couplings, histories: "Histories", seed: int, weights: EventWeights
) -> None:
    """Write one file per job, in place of this seed's earlier ones."""
    streams = ["", *couplings.variations]
    names = [f"seed{seed}-{job + 1:03}.yoda.gz" for job in range(len(histories.events))]
    fingerprint = _fingerprint(couplings, weights)
    with filling_alone(folder, partial(check_same_setup, folder, couplings)) as draft:
        write_couplings(couplings, draft / COUPLINGS_NAME)
        for job, name in enumerate(names):
            items = yoda_objects(histories, job, streams)
            annotate(items[0], JobRecord.of(couplings, f"{seed}-{job + 1}-{fingerprint}"))
            write_objects(items, draft / name)
    for earlier in folder.glob(f"seed{seed}-*.yoda.gz"):
        if earlier.name not in names:
            earlier.unlink()


def check_same_setup(folder: Path, couplings: Couplings) -> None:
    if (folder / COUPLINGS_NAME).exists():
        stored = read_couplings(folder / COUPLINGS_NAME)
        # An older folder records no set-up, and its generator's name stands for it.
        stored = dataclasses.replace(stored, setup=stored.setup.completed_by(couplings.setup))
        for cause in _differences(couplings_to_mapping(stored), couplings_to_mapping(couplings)):
            raise NnrwError(
                f"{folder}: holds a run with another set-up ({cause}); choose another folder"
            )
    elif folder.exists() and job_files(folder):
        raise NnrwError(f"{folder}: holds other YODA files; choose another folder")


def _differences(before: Any, now: Any, name: str = "") -> Iterator[str]:
    """Name each field in which two couplings files differ."""
    if before == now:
        return
    if isinstance(before, dict) and isinstance(now, dict) and name != "variations":
        for key in {**before, **now}:
            yield from _differences(before.get(key), now.get(key), key)
    elif isinstance(before, list | dict) or isinstance(now, list | dict):
        yield f"other values under `{name}` in {COUPLINGS_NAME}"
    else:
        yield f"{name} is {before}, not {now}"


def _fingerprint(couplings: Couplings, weights: EventWeights) -> str:
    """Name all but the seed that decides the events. Variations do, through the overestimate."""
    content: tuple[Any, ...]
    content = JobRecord.of(couplings).coupling, list(couplings.variations), weights
    content += tuple(parameter.nominal for parameter in couplings.plain.values())
    return hashlib.sha256(repr(content).encode()).hexdigest()[:8]
