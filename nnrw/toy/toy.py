"""The toy shower's arrays as a run, in memory or as a run folder."""

import dataclasses
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from nnrw_toy import paper
from nnrw_toy.start import UNWEIGHTED, EventWeights

from nnrw.base.errors import NnrwError
from nnrw.base.locks import filling_alone
from nnrw.base.output import PathLike, check_output
from nnrw.base.progress import progress_bar
from nnrw.histograms.jobs import Count, Job, Sums
from nnrw.histograms.observables import Binning, Observable
from nnrw.histograms.yoda_io import write
from nnrw.histograms.yoda_io.library import yoda_library
from nnrw.inputs.couplings import Couplings, Shower, Variation
from nnrw.inputs.couplings_file import (
    COUPLINGS_NAME,
    MAX_VARIATIONS,
    couplings_to_mapping,
    read_couplings,
    write_couplings,
)
from nnrw.inputs.run_setup import RunSetup
from nnrw.inputs.running import coupling, toy_shower
from nnrw.runs.job_records import JobRecord
from nnrw.runs.record_annotation import annotate
from nnrw.runs.run import Run, add_jobs
from nnrw.runs.run_folder import job_files

if TYPE_CHECKING:
    from nnrw_toy.generate import Histogram
    from nnrw_toy.generate import Run as Histories

FILES = 20
"""As many jobs as make 20 replicas carry the jackknife covariance exactly."""
MAX_FILES = 10_000
SETUP = RunSetup(generator="nnrw toy", level="parton", settings={})
"""Event weights leave the distribution alone, and the source of alphaS is part of the coupling."""

T_LEAD = Observable(
    "/NNRW_TOY/t_lead",
    Binning("d", (tuple(paper.T_LEAD_EDGES.tolist()),)),
    {"Title": "Leading emission scale", "XLabel": r"$t_\mathrm{lead}$ [GeV$^2$]", "LogX": "1"},
)
N_EM = Observable(
    "/NNRW_TOY/N_em",
    Binning("d", (tuple(paper.N_EM_EDGES.tolist()),)),
    {"Title": "Number of emissions", "XLabel": r"$N_\mathrm{em}$"},
)


@dataclass(frozen=True)
class Toy:
    """A set-up of the toy shower. Variations are (alphas_mz, scale), by default the paper's."""

    variations: Sequence[tuple[float, float]] = paper.VARIATIONS
    alphas_mz: float = paper.ALPHAS_MZ
    scale: float = 1.0
    lhapdf_set: str | None = None
    weights: EventWeights = UNWEIGHTED

    def __post_init__(self) -> None:
        if self.lhapdf_set is not None and not self.lhapdf_set.strip():
            raise NnrwError("the LHAPDF set's name is empty")
        if len(self.variations) > MAX_VARIATIONS:
            raise NnrwError(
                f"{len(self.variations):,} variations are more than the limit of {MAX_VARIATIONS:,}"
            )

    @property
    def _varied(self) -> dict[str, tuple[float, float]]:
        return {
            f"ASMZ={a:g}__MUR2={s:g}": (a, s)
            for a, s in self.variations
            if (a, s) != (self.alphas_mz, self.scale)
        }

    def couplings(self) -> Couplings:
        shower = toy_shower(self.lhapdf_set)
        nominal = coupling(shower, paper.MU2, self.alphas_mz, self.scale)
        variations = {
            name: Variation(coupling(shower, paper.MU2, a, s) / nominal, a, s)
            for name, (a, s) in self._varied.items()
        }
        return Couplings(
            "nnrw toy",
            paper.MU2,
            shower,
            self.alphas_mz,
            self.scale,
            nominal,
            variations,
            setup=SETUP,
        )

    def run(self, events: int, seed: int = 1, files: int = FILES, jobs: int | None = None) -> Run:
        """Shower `events` histories on `jobs` cores, and keep them in memory as `files` jobs."""
        couplings = self.couplings()
        histories = self._shower(couplings.shower, events, seed, files, jobs)
        return add_jobs("toy", couplings, _jobs(histories), len(histories.events))

    def write(
        self,
        folder: PathLike,
        events: int,
        seed: int = 1,
        files: int = FILES,
        jobs: int | None = None,
    ) -> None:
        """Write a run folder. In an existing one, this seed is replaced and other seeds stay."""
        folder, couplings = Path(folder), self.couplings()
        yoda_library()
        check_output(folder, folder=True)
        _check_same_setup(folder, couplings)
        histories = self._shower(couplings.shower, events, seed, files, jobs)
        streams = ["", *couplings.variations]
        names = [f"seed{seed}-{job + 1:03}.yoda.gz" for job in range(len(histories.events))]
        fingerprint = _fingerprint(couplings, self.weights)
        with filling_alone(folder, partial(_check_same_setup, folder, couplings)) as draft:
            write_couplings(couplings, draft / COUPLINGS_NAME)
            for job, name in enumerate(names):
                items = write.event_count_objects(streams, _events(histories, job))
                annotate(items[0], JobRecord.of(couplings, f"{seed}-{job + 1}-{fingerprint}"))
                for observable, h in _histograms(histories):
                    columns = (h.sum_w, h.sum_wx, h.sum_w2, h.sum_wx2, h.entries)
                    moments = np.stack(np.broadcast_arrays(*(c[job] for c in columns)), axis=-1)
                    items += write.normalised_histogram_objects(observable, streams, moments)
                write.write_objects(items, draft / name)
        for earlier in folder.glob(f"seed{seed}-*.yoda.gz"):
            if earlier.name not in names:
                earlier.unlink()

    def _shower(
        self, shower: Shower, events: int, seed: int, files: int, jobs: int | None
    ) -> "Histories":
        if files > MAX_FILES:
            raise NnrwError(f"the files are more than the limit of {MAX_FILES:,}")
        from nnrw_toy.generate import generate  # numba is slow to import

        nominal, *varied = (
            partial(coupling, shower, alphas_mz=alphas_mz, scale=scale)
            for alphas_mz, scale in [(self.alphas_mz, self.scale), *self._varied.values()]
        )
        try:
            with progress_bar(events, "showering", "event") as bar:
                return generate(
                    events,
                    varied,
                    coupling=nominal,
                    seed=seed,
                    jobs=min(files, events),
                    threads=jobs,
                    weights=self.weights,
                    progress=bar.update,
                )
        except ValueError as error:
            raise NnrwError(str(error)) from error


def _check_same_setup(folder: Path, couplings: Couplings) -> None:
    if (folder / COUPLINGS_NAME).exists():
        stored = read_couplings(folder / COUPLINGS_NAME)
        # An older folder records no set-up, and its generator's name stands for it.
        stored = dataclasses.replace(stored, setup=stored.setup.completed_by(SETUP))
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
    content = JobRecord.of(couplings).coupling, list(couplings.variations), weights
    return hashlib.sha256(repr(content).encode()).hexdigest()[:8]


def _histograms(histories: "Histories") -> list[tuple[Observable, "Histogram"]]:
    return [(T_LEAD, histories.t_lead), (N_EM, histories.n_em)]


def _events(histories: "Histories", job: int) -> Count:
    return Count(histories.sum_w[job], histories.sum_w2[job], float(histories.events[job]))


def _jobs(histories: "Histories") -> Iterator[Job]:
    for job in range(len(histories.events)):
        events = _events(histories, job)
        sums = {
            observable.path: Sums.of_histogram(
                observable, h.sum_w[job], h.sum_w2[job], h.entries[job] * 1.0, events.sumw
            )
            for observable, h in _histograms(histories)
        }
        yield Job(f"toy job {job + 1}", sums, events)
