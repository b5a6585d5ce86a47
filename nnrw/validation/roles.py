"""Which runs and variations a validation trains on, and which are only truths."""

import difflib
import os
from collections.abc import Sequence

from nnrw.errors import NnrwError
from nnrw.files.run_folder import read_runs
from nnrw.ratios import Ratios
from nnrw.runs import Run
from nnrw.trainer import RunLike
from nnrw.validation.training import without


def as_list(runs: RunLike | Sequence[RunLike]) -> Sequence[RunLike]:
    return [runs] if isinstance(runs, str | os.PathLike | Run) else runs


class Roles:
    """After a run with on-the-fly variations, plain runs are closure truths; else they train."""

    def __init__(
        self,
        runs: Sequence[RunLike],
        closure: Sequence[RunLike],
        controls: Sequence[str],
        select: Sequence[str],
    ) -> None:
        first, *others = _read(runs, select)
        reweighted = bool(first.couplings.variations)
        plain = [run for run in others if reweighted and not run.couplings.variations]
        teachers = [first, *(run for run in others if run not in plain)]
        truths = [*plain, *_read(closure, select)]
        if truths and first.couplings.is_cut_off:
            raise NnrwError(
                f"{first.name}: reweighted only emissions above "
                f"{first.couplings.shower.reweight_cutoff:g} GeV², so it can't predict a separate "
                f"run such as {truths[0].name}; validate it alone"
            )
        offered = Ratios.of(teachers)
        self.controls = list(dict.fromkeys(controls))
        for name in self.controls:
            if name not in offered.sources:
                alike = difflib.get_close_matches(name, offered.sources, cutoff=0)
                raise NnrwError(
                    f"{first.name}: has no variation {name!r} to use as a control; "
                    f"the nearest are {', '.join(map(repr, alike)) or 'none'}"
                )
        self.training = without(offered, self.controls)
        self.everything = Ratios.of([*teachers, *truths]) if truths else offered
        for path in offered.histograms.keys() - self.everything.histograms.keys():
            raise NnrwError(
                f"{first.name}: {path} can't be compared with a separate run, because "
                f"{self.everything.skipped[path]}; leave it out with --select"
            )
        self.closure = [
            name
            for name, source in self.everything.sources.items()
            if source.run >= len(teachers) and source.stream == 0
        ]
        """The nominal of each closure run, as a variation in `everything`."""


def _read(runs: Sequence[RunLike], select: Sequence[str]) -> list[Run]:
    groups = ([run] if isinstance(run, Run) else read_runs([run], select) for run in runs)
    return [run for group in groups for run in group]
