"""Which runs and variations a validation trains on, and which are only truths."""

import difflib
from collections.abc import Sequence

from nnrw.base.errors import NnrwError
from nnrw.ratios.ratios import Ratios
from nnrw.ratios.training_set import moves_coupling
from nnrw.runs.run import Run
from nnrw.validation.cross_validation import without
from nnrw.validation.folds import Folds


class Roles:
    """Runs are trained on, except reruns of what the nominal's weights vary: those test closure."""

    def __init__(
        self, runs: Sequence[Run], closure: Sequence[Run], controls: Sequence[str]
    ) -> None:
        first, reruns = runs[0], _reruns(runs)
        trained, truths = [run for run in runs if run not in reruns], [*reruns, *closure]
        offered = Ratios.of(trained)
        self.everything = Ratios.of([*trained, *truths]) if truths else offered
        self.closure = [
            name
            for name, source in self.everything.sources.items()
            if source.run >= len(trained) and source.stream == 0
        ]
        """The nominal of each closure run, as a variation in `everything`."""
        for name in controls:
            if name not in offered.sources:
                alike = difflib.get_close_matches(name, offered.sources, cutoff=0)
                raise NnrwError(
                    f"{first.name}: has no variation {name!r} to use as a control; "
                    f"the nearest are {', '.join(map(repr, alike)) or 'none'}"
                )
        self.controls = Folds.of(offered).with_groups(controls)
        self.training = without(offered, self.controls)
        for path in offered.histograms.keys() - self.everything.histograms.keys():
            raise NnrwError(
                f"{first.name}: {path} can't be compared with a separate run, because "
                f"{self.everything.skipped[path]}; leave it out with --select"
            )
        for name in [*self.controls, *self.closure]:
            self._check_can_predict(name)

    def _check_can_predict(self, name: str) -> None:
        couplings, runs = self.everything.couplings, self.everything.runs
        variation, run = couplings.variations[name], runs[self.everything.sources[name].run]
        for key, value in variation.plain.items():
            if not any(key in one.plain for one in self.training.couplings.variations.values()):
                role = "this closure run" if name in self.closure else f"the control {name!r}"
                raise NnrwError(
                    f"{run.name}: {role} has {couplings.parameters[key].stated(value)}, and no "
                    "run that is trained on varies that parameter; add one that does"
                )
        first = runs[0]
        if name in self.closure and moves_coupling(variation) and first.couplings.is_cut_off:
            raise NnrwError(
                f"{first.name}: reweighted only emissions above "
                f"{first.couplings.shower.reweight_cutoff:g} GeV², so it can't predict a separate "
                f"run such as {run.name}; validate it alone"
            )


def _reruns(runs: Sequence[Run]) -> list[Run]:
    """Return the runs without weights that differ only in what the nominal's weights can vary."""
    first, *others = runs
    return [
        run
        for run in others
        if first.couplings.variations
        and not run.couplings.variations
        and _plain_values(run, first) == _plain_values(first, first)
    ]


def _plain_values(run: Run, first: Run) -> dict[str, float]:
    """A parameter at its default counts as unlisted, as does one that the first's weights vary."""
    weighted = {name for name, one in first.couplings.parameters.items() if one.is_varied}
    listed = (one for name, one in run.couplings.plain.items() if name not in weighted)
    return {one.name: one.nominal for one in listed if one.nominal != one.default}
