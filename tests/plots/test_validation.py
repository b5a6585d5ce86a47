import dataclasses

import numpy as np
import pytest

import nnrw
from nnrw.histograms.observables import Binning, Observable
from nnrw.inputs.couplings import Variation
from nnrw.plots import labels
from nnrw.plots.bin_rows import bands_through_points, predicted_over_true
from nnrw.plots.held_out import plane
from nnrw.plots.variations import distributions
from nnrw.toy.histories import N_EM
from nnrw.toy.toy import Toy

POINTS = [(a, s) for a in (0.112, 0.118, 0.124) for s in (0.5, 1, 2)]


@pytest.fixture(scope="module")
def validation():
    return nnrw.validate(Toy(POINTS).run(30_000, jobs=1), modes="leave-one-out")


def test_predicted_over_true_shows_the_chosen_bin(validation):
    check = validation.checks["leave-one-out"]
    figure = predicted_over_true({"one left out": check}, N_EM.path, [2, 5])
    x, y = figure.axes[3].containers[0].lines[0].get_data()
    rows = [check.names.index(f"ASMZ=0.118__MUR2={s}") for s in (0.5, 2)]
    assert list(x) == pytest.approx([0.5, 2])
    np.testing.assert_allclose(y.astype(float), (check.predicted / check.truth)[rows, 8 + 5])


def test_the_band_is_the_models(validation):
    model = validation.model
    figure = bands_through_points({"all": [model]}, validation.ratios, N_EM.path, [1])
    outline = figure.axes[0].collections[0].get_paths()[0].vertices
    heights = outline[np.isclose(outline[:, 0], 0.124, rtol=1e-9), 1]
    bands = model.predict(0.124)[N_EM.path]
    assert np.ptp(heights) == pytest.approx(2 * bands.ratio_error[1], rel=0.01)
    assert heights.min() < bands.ratio[1] < heights.max()


def test_the_plane_has_every_point_and_its_error(validation):
    check = validation.checks["leave-one-out"]
    errors = plane(check, N_EM.path, [3]).axes[1].collections[0]
    assert errors.get_offsets().tolist() == [list(p) for p in POINTS if p != (0.118, 1)]
    np.testing.assert_allclose(errors.get_array(), 100 * check.deviation[:, 8 + 3])


def test_distributions_overlay_data(validation):
    values = np.linspace(0.1, 0.2, 8)
    top = distributions(validation.ratios, N_EM.path, ("data", values, values / 10)).axes[0]
    np.testing.assert_allclose(top.containers[0].lines[0].get_xydata(), np.c_[np.arange(8), values])


def test_only_a_valid_axis_label_is_read_as_a_formula():
    def label(text):
        return labels.x_label(Observable("/A/b", Binning("d", ((0.0, 1.0),)), {"XLabel": text}))

    assert label("$p_T$") == "$p_T$"
    assert label(r"$\nosuch$") == r"\$\nosuch\$"
    curve = dataclasses.replace(Toy().couplings(), variations={"$x$": Variation(np.ones(60))})
    assert labels.point_label(curve, "$x$") == r"\$x\$"
