"""A report on seven parameters, whose names are users' text."""

import dataclasses
import html
import json

import pytest

import nnrw
from nnrw.inputs.parameters import Parameter
from nnrw.plots.bin_rows import bands_through_points
from nnrw.plots.held_out import plane
from nnrw.reports.validation_figures import figures
from nnrw.toy.histories import N_EM
from nnrw.toy.toy import Toy

NAMES = "SHOWER:FS_PT2MIN", "extreme", "items", r"$\nosuch$", "<script>"


def run_at(seed, values, weights=()):
    """The toy ignores these parameters."""
    run = Toy(weights).run(10_000, seed, jobs=1)
    plain = {n: Parameter(n, n, values.get(n, 0.0), (0, 0)) for n in NAMES}
    couplings = dataclasses.replace(run.couplings, plain=plain)
    return dataclasses.replace(run, name=f"run{seed}", couplings=couplings)


@pytest.fixture(scope="module")
def validation():
    points = [{name: value} for name in NAMES for value in (-1.0, 1.0)]
    points += [{"extreme": x, "items": y} for x in (-1.0, 1.0) for y in (-1.0, 1.0)]
    runs = [run_at(seed, point) for seed, point in enumerate(points, 2)]
    nominal = run_at(1, {}, [(0.112, 1), (0.124, 1), (0.118, 0.5), (0.118, 2)])
    return nnrw.validate([nominal, *runs], modes="leave-one-out", select="N_em")


def test_names_stay_text_and_take_no_key_of_the_summary(validation, tmp_path):
    validation.save(tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text("utf-8"))
    assert list(summary["ranges"]) == ["alphas_mz", "scale", *NAMES]
    entry = summary["checks"]["leave-one-out"]["variations"]["run4"]
    assert (entry["extreme"], entry["scale"], entry["parameters"]["extreme"]) == (True, 1, -1)
    page = (tmp_path / "index.html").read_text("utf-8")
    assert "<script>" not in page
    assert all(f"<th>{html.escape(name)}" in page for name in NAMES)
    assert list(tmp_path.glob("plots/*_held_out_2.png"))
    validation.save(tmp_path, plotted=0)
    assert not list(tmp_path.glob("plots/1_*"))


def test_many_parameters_are_shared_among_figures(validation):
    drawn = {picture.name.partition("N_em_")[2]: picture.figure for picture in figures(validation)}

    def x_labels(name):
        return [panel.get_xlabel() for panel in drawn[name].axes if panel.get_xlabel()]

    assert [len(x_labels(name)) for name in ("held_out", "held_out_2")] == [3, 4]
    assert x_labels("bands_2") == ["extreme", "items", r"\$\nosuch\$", "<script>"]
    assert len(drawn["plane"].axes[0].collections[0].get_offsets()) == 9


def test_a_plane_takes_any_two_parameters(validation):
    check = validation.checks["leave-one-out"]
    left = plane(check, N_EM.path, [2], parameters=["items", "scale"]).axes[0]
    truths = dict(
        zip(
            map(tuple, left.collections[0].get_offsets().tolist()),
            left.collections[0].get_array(),
            strict=True,
        )
    )
    assert truths.keys() == {(-1, 1), (0, 1), (1, 1), (0, 0.5), (0, 2)}
    assert truths[1, 1] == check.truth[check.names.index("run7"), 2], "the one that is in the plane"
    for wrong in ["items"], ["items", "items"], ["items", "nothing"]:
        with pytest.raises(nnrw.NnrwError, match="parameter"):
            plane(check, N_EM.path, [2], parameters=wrong)


def test_a_band_needs_an_axis(validation):
    with pytest.raises(nnrw.NnrwError, match="no variation lies along"):
        bands_through_points({}, validation.ratios.only(["run12"]), N_EM.path, [1])
