"""Filling a run folder with events."""

import gzip
import logging
import math
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import loky

from nnrw.base.drafts import clear_abandoned, drafting
from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike, replacing
from nnrw.base.progress import progress_bar
from nnrw.histograms.jobs import SAME_COUNT
from nnrw.inputs.couplings import Couplings
from nnrw.runs.job_records import JobRecord
from nnrw.runs.record_annotation import with_record
from nnrw.runs.run_folder import SHERPA_FOLDER, folder_couplings
from nnrw.sherpa.identity import recorded_identity
from nnrw.sherpa.jobs import PlannedJob, count_events, finished_jobs, least_events, plan_jobs
from nnrw.sherpa.preparation import LOGS, YODA_NAME, hook_variables, job_bytes, prepare
from nnrw.sherpa.process import Task, run_tasks, sherpa_task
from nnrw.sherpa.setup import Setup


def generate(
    setup: Setup,
    folder: PathLike,
    events: int,
    seed: int = 1,
    jobs: int | None = None,
    single_job: bool = False,
) -> int:
    """Bring the folder to `events` events of this seed, and return how many that added.

    `jobs` is the number of cores, by default all that the CPU affinity and quota allow.
    With `single_job` all events go into one file, which suits a
    batch system that runs many seeds at once.
    """
    folder = Path(folder)
    plan_jobs(events, seed, {})  # an impossible count should not wait for the integration
    prepared = prepare(setup, folder)
    couplings, done = folder_couplings(folder), finished_jobs(folder, seed)
    if single_job:
        todo = _only_job(folder, events, seed, done)
    else:
        todo = plan_jobs(
            events, seed, done, least_events(job_bytes(prepared), couplings.setup.level)
        )
    if not todo:
        logging.getLogger("nnrw").warning(
            f"{folder} already holds {sum(done.values())} events of seed {seed}; "
            "to add more, ask for more or give another seed"
        )
    added = sum(job.events for job in todo)
    clear_abandoned(Path(tempfile.gettempdir()))
    tasks = (_job_task(setup, folder, couplings, job) for job in todo)
    with (
        progress_bar(added, "Sherpa", "event") as bar,
        closing(run_tasks(tasks, jobs or loky.cpu_count())) as progress,
    ):
        for step in progress:
            bar.update(step)
    return added


def _only_job(folder: Path, events: int, seed: int, done: dict[int, int]) -> list[PlannedJob]:
    if not done:
        return [PlannedJob(seed, 1, events)]
    if not math.isclose(sum(done.values()), events, rel_tol=SAME_COUNT):
        raise NnrwError(
            f"{folder}: seed {seed} was run with {sum(done.values())} events, not {events}; "
            "give another seed"
        )
    return []


def _job_task(setup: Setup, folder: Path, couplings: Couplings, job: PlannedJob) -> Task:
    seeds = job.sherpa_seeds(recorded_identity(folder / SHERPA_FOLDER))
    settings = {
        "EVENTS": job.events,
        **{f"RANDOM_SEED{number}": value for number, value in enumerate(seeds, start=1)},
        "EVENT_SEED_MODE": 0,  # another would let a card replay one file's random numbers
    }
    # Sherpa writes into its working folder, so each job has a copy of its own.
    with drafting(job.name, Path(tempfile.gettempdir())) as work:
        shutil.copytree(folder / SHERPA_FOLDER, work)
        log = folder / LOGS / f"{job.name}.log"
        variables = hook_variables(setup)
        task = sherpa_task(
            setup.installation, work, settings, variables, log, setup.timeout, YODA_NAME
        )
        reported = 0
        with closing(task):
            for step in task:
                reported += step
                yield step
        if not math.isclose(count_events(work / YODA_NAME), job.events, rel_tol=SAME_COUNT):
            raise NnrwError(f"Rivet did not count {job.events} events; see {log}")
        record = JobRecord.of(couplings, seed=" ".join(map(str, seeds)))
        text = with_record((work / YODA_NAME).read_bytes(), record)
        with replacing(folder / f"{job.name}.yoda.gz") as draft:
            draft.write_bytes(gzip.compress(text, 6, mtime=0))
    yield job.events - reported
