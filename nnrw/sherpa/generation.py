"""Filling a run folder with events."""

import logging
import math
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from nnrw.errors import NnrwError
from nnrw.files.output import PathLike, replacing
from nnrw.progress import progress_bar
from nnrw.sherpa.jobs import Job, count_events, finished_jobs, plan_jobs
from nnrw.sherpa.preparation import LOGS, PREPARED, YODA_NAME, hook_variables, prepare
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

    `jobs` is the number of cores. With `single_job` all events go into one file, which suits a
    batch system that runs many seeds at once.
    """
    folder = Path(folder)
    plan_jobs(events, seed, {})  # an impossible count should not wait for the integration
    prepare(setup, folder)
    done = finished_jobs(folder, seed)
    todo = _only_job(folder, events, seed, done) if single_job else plan_jobs(events, seed, done)
    if not todo:
        logging.getLogger("nnrw").warning(
            f"{folder} already holds {sum(done.values())} events of seed {seed}; "
            "to add more, ask for more or give another seed"
        )
    added = sum(job.events for job in todo)
    tasks = (_job_task(setup, folder, job) for job in todo)
    with (
        progress_bar(added, "Sherpa", "event") as bar,
        closing(run_tasks(tasks, jobs or _cores())) as progress,
    ):
        for step in progress:
            bar.update(step)
    return added


def _only_job(folder: Path, events: int, seed: int, done: dict[int, int]) -> list[Job]:
    if not done:
        return [Job(seed, 1, events)]
    if not math.isclose(sum(done.values()), events, rel_tol=1e-6):  # files carry 7 digits
        raise NnrwError(
            f"{folder}: seed {seed} was run with {sum(done.values())} events, not {events}; "
            "give another seed"
        )
    return []


def _job_task(setup: Setup, folder: Path, job: Job) -> Task:
    # Sherpa writes into its working folder, so each job has a copy of its own.
    with tempfile.TemporaryDirectory(prefix="nnrw-") as scratch:
        work = Path(shutil.copytree(folder / PREPARED, Path(scratch) / job.name))
        seeds = enumerate(job.sherpa_seeds(setup.identity), start=1)
        settings = {"EVENTS": job.events, **{f"RANDOM_SEED{i}": value for i, value in seeds}}
        log = folder / LOGS / f"{job.name}.log"
        task = sherpa_task(
            setup.installation, work, settings, hook_variables(setup), log, setup.timeout
        )
        reported = 0
        with closing(task):
            for step in task:
                reported += step
                yield step
        if not math.isclose(count_events(work / YODA_NAME), job.events, rel_tol=1e-6):
            raise NnrwError(f"Rivet did not count {job.events} events; see {log}")
        with replacing(folder / f"{job.name}.yoda.gz") as draft:
            shutil.copyfile(work / YODA_NAME, draft)
    yield job.events - reported


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
