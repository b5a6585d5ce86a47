"""Run folders: `couplings.yaml`, and one YODA file per independent job."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from nnrw.base.errors import NnrwError
from nnrw.base.lists import as_list
from nnrw.base.output import PathLike
from nnrw.base.progress import progress_bar
from nnrw.base.strings import Strings
from nnrw.histograms.jobs import Job
from nnrw.histograms.selection import Selection
from nnrw.histograms.yoda_io.file import INPUT_SUFFIXES, YodaFile
from nnrw.histograms.yoda_io.job import read_job
from nnrw.histograms.yoda_io.workers import read_each
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.couplings_file import COUPLINGS_NAME, read_couplings
from nnrw.runs.job_records import JobRecord, RecordLedger
from nnrw.runs.record_annotation import read_record
from nnrw.runs.run import Run, add_jobs
from nnrw.runs.sherpa_card import CARD_NAMES
from nnrw.runs.sherpa_setup import read_setup

NOMINAL_FOLDER = "nominal"
SHERPA_FOLDER = "sherpa"
"""Where `nnrw run` keeps the card as it ran."""

Paths = PathLike | Sequence[PathLike]
Runs = PathLike | Run | Sequence[PathLike | Run]


def job_files(folder: PathLike) -> list[Path]:
    """Return a run folder's YODA files. Hidden files and subfolders are not jobs."""
    return sorted(
        path
        for path in Path(folder).iterdir()
        if path.name.endswith(INPUT_SUFFIXES)
        and not path.name.startswith(".")
        and not path.is_dir()
    )


def run_folders(paths: Paths) -> list[Path]:
    """Check the folders, and open up each folder of separate runs, its `nominal/` first."""
    folders = []
    for folder in map(Path, as_list(paths)):
        if not folder.is_dir():
            cause = "is a file, not a run folder" if folder.exists() else "no such run folder"
            raise NnrwError(f"{folder}: {cause}")
        if (folder / COUPLINGS_NAME).exists():
            folders.append(folder)
        elif (folder / NOMINAL_FOLDER / COUPLINGS_NAME).exists():
            inside = (file.parent for file in folder.glob(f"[!.]*/{COUPLINGS_NAME}"))
            folders += sorted(inside, key=lambda run: (run.name != NOMINAL_FOLDER, run.name))
        else:
            raise NnrwError(
                f"{folder}: has no {COUPLINGS_NAME}; `nnrw init` makes one for existing YODA files"
            )
    return folders


def run_files(paths: Paths) -> list[Path]:
    """Return every file that reading these runs depends on."""
    folders = run_folders(paths)
    return [file for folder in folders for file in (folder / COUPLINGS_NAME, *job_files(folder))]


def read_runs(runs: Runs, select: Strings = ()) -> list[Run]:
    """Return the selected histograms of run folders, folders of separate runs, or runs."""
    selection, read = Selection(select), []
    for run in as_list(runs):
        if isinstance(run, Run):
            read.append(run.selected(selection))
        else:
            read += [read_run(folder, selection.patterns) for folder in run_folders(run)]
    return read


def read_run(folder: PathLike, select: Strings = (), files: Sequence[Path] | None = None) -> Run:
    """Read one run folder.

    `select` holds regular expressions, of which a histogram's path must contain one. `files`
    chooses some of the folder's jobs.
    """
    selection = Selection(select)
    couplings = folder_couplings(Path(folder))
    files = job_files(folder) if files is None else files
    if not files:
        raise NnrwError(f"{folder}: holds no .yoda or .yoda.gz file")
    streams = [couplings.nominal_weight, *couplings.variations]
    ledger = RecordLedger(str(Path(folder) / COUPLINGS_NAME), couplings)
    jobs = _jobs(files, streams, selection, ledger, couplings.varies_matrix_element)
    run = add_jobs(str(folder), couplings, jobs, len(files)).selected(selection)
    if not run.tallies:
        reasons = [f" ({path}: {reason})" for path, reason in run.skipped.items()]
        raise NnrwError(f"{folder}: has no histogram to model{''.join(reasons[:1])}")
    couplings = dataclasses.replace(run.couplings, setup=ledger.setups.setup)
    return dataclasses.replace(run, couplings=couplings, seeds=ledger.seeds)


def folder_couplings(folder: Path) -> Couplings:
    """Read a folder's couplings. If they record no settings, take those of a Sherpa card there."""
    couplings = read_couplings(folder / COUPLINGS_NAME)
    if couplings.setup.settings is not None or not couplings.generator.startswith("Sherpa"):
        return couplings
    major = 2 if couplings.generator.startswith("Sherpa 2") else 3
    prepared = folder / SHERPA_FOLDER
    worked_in = prepared if (prepared / CARD_NAMES[major]).is_file() else folder
    try:
        setup = couplings.setup.completed_by(read_setup(worked_in, major))
    except NnrwError as error:
        logging.getLogger("nnrw").warning("%s; the run's settings are unknown", error)
        return couplings
    return dataclasses.replace(couplings, setup=setup)


def _jobs(
    files: Sequence[Path],
    streams: list[str],
    wanted: Selection,
    ledger: RecordLedger,
    cross_section: bool,
) -> Iterator[Job]:
    def read(path: Path) -> tuple[JobRecord, Job] | None:
        file = YodaFile(path)
        if file.is_bands():
            return None
        return read_record(file), read_job(file, streams, wanted, cross_section)

    with progress_bar(len(files), "reading", "file") as bar:
        for path, found in zip(files, read_each(read, files), strict=True):
            if found is None:
                logging.getLogger("nnrw").warning("%s holds nnrw's own bands, not a job", path)
            else:
                record, job = found
                ledger.admit(str(path), record)
                yield job
            bar.update()
