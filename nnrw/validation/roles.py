"""Which runs and variations a validation trains on, and which are only truths."""

import difflib
from collections.abc import Sequence

from nnrw.base.errors import NnrwError
from nnrw.ratios.ratios import Ratios
from nnrw.runs.run_folder import Runs, read_runs
from nnrw.validation.training import without


class Roles:
    """After a run with on-the-fly variations, plain runs are closure truths; else they train."""

    def __init__(
        self,
        runs: Runs,
        closure: Runs,
        controls: Sequence[str],
        select: Sequence[str],
    ) -> None:
        first, *others = read_runs(runs, select)
        reweighted = bool(first.couplings.variations)
        plain = [run for run in others if reweighted and not run.couplings.variations]
        teachers = [first, *(run for run in others if run not in plain)]
        truths = [*plain, *read_runs(closure, select)]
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
