"""Section 5 of the paper: figures 9 and 10."""

import numpy as np

from benchmarks.paper_study import paper_recipe
from benchmarks.paper_study.polynomial import axis_polynomial
from nnrw.base.errors import NnrwError
from nnrw.fitting.reference_data import rivet_reference
from nnrw.plots.bin_rows import bands_through_points
from nnrw.plots.style import save
from nnrw.plots.variations import distributions
from nnrw.training.options import DEFAULTS
from nnrw.training.trainer import read_ratios
from nnrw.validation.cross_validation import fold_models
from nnrw.validation.design import axes
from nnrw.validation.folds import Folds
from nnrw.validation.modes import OMIT

THRUST = "/NNRW_THRUST/thrust"
TABLE_1 = (
    *((0.118, s) for s in (0.5, 0.6, 0.66, 0.75, 0.85, 1.15, 1.33, 1.5, 1.7, 2.0)),
    *((a, 1.0) for a in (0.108, 0.11, 0.112, 0.114, 0.116, 0.117, 0.119, 0.12, 0.122, 0.124)),
)


def thrust(folder, run, extent):
    """Train on table 1. The run's other (alphaS, s) points are the controls."""
    everything = read_ratios(run, f"^{THRUST}$")
    ratios = everything.only(paper_recipe.left_out(everything, TABLE_1))
    if len(ratios.sources) < len(TABLE_1):
        raise NnrwError(f"{run}: lacks some of the paper's table 1; use the card thrust-paper")
    aleph = rivet_reference([THRUST])[THRUST]
    data = "ALEPH", aleph.value, aleph.total_error
    figure = distributions(ratios, THRUST, data)
    figure.axes[0].set(
        title="Sherpa, parton level", ylabel=r"$1/\sigma\;\mathrm{d}\sigma/\mathrm{d}T$"
    )
    figure.axes[-1].set_xlabel("Thrust $T$")
    save(figure, folder / "figure9")

    passes = extent.thrust_replicas
    omissions = Folds.of(ratios).random_omissions(OMIT, passes, seed=1)
    trained = paper_recipe.thrust(folder / "networks", ratios, omissions, extent)
    papers = trained.models
    default, *thinned = fold_models(ratios, [[], *omissions], DEFAULTS)
    recipes = {
        "paper's recipe": (papers[:passes], papers[passes:], "figure10_paper"),
        "default": ([default], thinned, "figure10"),
    }
    shown, rows = paper_recipe.thrust_bins(ratios), {}
    scorer = Scorer(everything, list(ratios.sources), shown)
    for recipe, (full, omitted, name) in recipes.items():
        ensembles = {recipe: full, "7 of each kind omitted": omitted}
        save(
            bands_through_points(ensembles, everything, THRUST, shown, scorer.controls),
            folder / name,
        )
        rows[recipe], rows[f"{recipe}, omitting"] = scorer.row(full), scorer.row(omitted)
    rows["paper's recipe"] |= {"CPU s": trained.cpu_seconds, "training": trained.report}
    rows["polynomial"] = scorer.polynomial_row()
    return rows


class Scorer:
    """Median errors over the shown bins, some of which have only a handful of events."""

    def __init__(self, everything, trained, bins):
        self.couplings, self.bins, self.trained = everything.couplings, bins, trained
        self.truth = everything.histograms[THRUST].ratio[bins].T
        self.errors = everything.errors(THRUST)[bins].T
        points = self.couplings.variations
        self.controls = [name for name in points if name not in trained and points[name].scale]
        on_axes = {name for axis in axes(self.couplings) for name in axis.names}
        self.is_trained, is_control, on_axis = (
            np.array([name in some for name in points])
            for some in (trained, self.controls, on_axes)
        )
        self.kinds = {"axis controls": is_control & on_axis, "simultaneous": is_control & ~on_axis}

    def row(self, models):
        ratios = np.array(
            [
                model.predict(q_acc=self.couplings.q_acc, extrapolate=True).ratios[..., self.bins]
                for model in models
            ]
        )
        mean, band = ratios[:, :, 0].mean(axis=0), ratios[:, :, 1:].std(axis=(0, 2), ddof=1)
        row = {}
        for kind, rows in self.kinds.items():
            row |= self._errors(kind, mean[rows], self.truth[rows])
        widths = band[self.is_trained] / self.errors[self.is_trained]
        low, median, high = np.quantile(widths, [0.16, 0.5, 0.84])
        return row | {"band / MC error": f"{median:.2f} (68% of points: {low:.2f} to {high:.2f})"}

    def polynomial_row(self):
        rows = self.kinds["axis controls"]
        names = np.array(list(self.couplings.variations))[rows]
        predicted = [axis_polynomial(self.couplings, self.truth, self.trained, n) for n in names]
        return self._errors("axis controls", np.array(predicted), self.truth[rows])

    @staticmethod
    def _errors(kind, predicted, truth):
        errors = np.abs(predicted / truth - 1)
        return {f"{kind}, median": np.median(errors), f"{kind}, worst": errors.max()}
