"""The toy shower at one point, as a run in memory or a run folder."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from nnrw_toy import paper
from nnrw_toy.start import UNWEIGHTED, EventWeights

from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike, check_output
from nnrw.base.progress import progress_bar
from nnrw.histograms.yoda_io.library import yoda_library
from nnrw.inputs.couplings import Couplings, Shower, Variation
from nnrw.inputs.couplings_file import (
    MAX_VARIATIONS,
)
from nnrw.inputs.parameters import POSITIVE, Parameter
from nnrw.inputs.run_setup import RunSetup
from nnrw.inputs.running import coupling, toy_shower
from nnrw.runs.run import Run, add_jobs
from nnrw.toy.folder import check_same_setup, write_seed
from nnrw.toy.histories import jobs_of

if TYPE_CHECKING:
    from nnrw_toy.generate import Run as Histories

FILES = 20
"""As many jobs as make 20 replicas carry the jackknife covariance exactly."""
MAX_FILES = 10_000
SETUP = RunSetup(generator="nnrw toy", level="parton", settings={})
"""Event weights leave the distribution alone, and the source of alphaS is part of the coupling."""

CUTOFF = Parameter(
    "cutoff",
    "cutoff",
    paper.T_IR,
    (paper.T_IR, paper.T_IR),
    logarithmic=True,
    physical=POSITIVE,
    tex=r"Cutoff $t_\mathrm{IR}$ [GeV$^2$]",
    default=paper.T_IR,
)
"""A plain parameter, which a run lists only if it moves it."""


@dataclass(frozen=True)
class Toy:
    """The toy shower's settings. Variations are (alphas_mz, scale), by default the paper's."""

    variations: Sequence[tuple[float, float]] = paper.VARIATIONS
    alphas_mz: float = paper.ALPHAS_MZ
    scale: float = 1.0
    lhapdf_set: str | None = None
    weights: EventWeights = UNWEIGHTED
    cutoff: float = paper.T_IR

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
        cutoff = CUTOFF.checked(self.cutoff)
        shower = dataclasses.replace(toy_shower(self.lhapdf_set), cutoff_mu2=cutoff)
        plain = {} if cutoff == CUTOFF.default else {CUTOFF.name: CUTOFF.spanning(cutoff)}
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
            setup=dataclasses.replace(SETUP, settings={name: repr(cutoff) for name in plain}),
            plain=plain,
        )

    def run(self, events: int, seed: int = 1, files: int = FILES, jobs: int | None = None) -> Run:
        """Shower `events` histories on `jobs` cores, and keep them in memory as `files` jobs."""
        couplings = self.couplings()
        histories = self._shower(couplings.shower, events, seed, files, jobs)
        return add_jobs("toy", couplings, jobs_of(histories), len(histories.events))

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
        check_same_setup(folder, couplings)
        histories = self._shower(couplings.shower, events, seed, files, jobs)
        write_seed(folder, couplings, histories, seed, self.weights)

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
                    cutoff=shower.cutoff_mu2,
                    seed=seed,
                    jobs=min(files, events),
                    threads=jobs,
                    weights=self.weights,
                    progress=bar.update,
                )
        except ValueError as error:
            raise NnrwError(str(error)) from error
