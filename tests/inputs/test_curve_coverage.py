"""A curve gets one verdict, however it is asked for."""

import dataclasses

import numpy as np
import pytest
import torch

import nnrw
from nnrw.inputs.couplings import Couplings, Shower, Variation
from nnrw.inputs.couplings_file import write_couplings
from nnrw.inputs.joined import Inputs
from nnrw.inputs.queries import Queries
from nnrw.inputs.running import Curves, coupling, toy_shower
from nnrw.inputs.running.showers import SCALE_ONLY
from nnrw.sherpa.design import designed_set
from nnrw.training.trainer import read_ratios, train_on

MU2 = np.geomspace(0.25, 8315, 60)
CSS = Shower(2, True, 1, 1.0, 0.0, 91.1876, (1.42, 4.92, 172.5))
PYTHIA = dataclasses.replace(CSS, running="pythia8", loops=1, cmw=False, max_change=0.2)
ALPHAS, SCALES = [(0.110, 1.0), (0.124, 1.0)], [(0.118, 0.5), (0.118, 2.0)]
ENTRIES = [dict(field.split(":") for field in entry.split(",")) for entry in designed_set()]
DESIGNED = [
    (0.118 + float(entry.get("shift", 0)), float(entry.get("scale", 1)))
    for entry in ENTRIES
    if entry.keys() <= {"shift", "scale"}
]
DESIGNS = {
    "alphaS alone": ALPHAS,
    "scale alone": SCALES,
    "both": ALPHAS + SCALES,
    "both raise the coupling": [(0.124, 1.0), (0.118, 0.6)],
}


def couplings_of(shower, points, mu2=MU2):
    run = Couplings("test", mu2, shower, 0.118, 1.0, coupling(shower, mu2, 0.118), {})
    variations = {str(point): Variation(Curves(run).q_acc(*point), *point) for point in points}
    return dataclasses.replace(run, variations=variations)


def queries_of(couplings):
    return Queries(couplings, Inputs(couplings))


def accepts(queries, **query):
    try:
        queries.curves(**query)
    except nnrw.NnrwError:
        return False
    return True


@pytest.mark.parametrize("shower", [CSS, PYTHIA, toy_shower()], ids=lambda shower: shower.running)
@pytest.mark.parametrize("design", DESIGNS)
def test_a_curve_has_the_verdict_of_its_point(shower, design):
    queries, verdicts = queries_of(couplings_of(shower, DESIGNS[design])), []
    for alphas in 0.098, 0.111, 0.118, 0.123, 0.136:
        for scale in 0.45, 0.65, 1.0, 1.5, 9.0:
            q_acc = queries.curves(alphas, scale, extrapolate=True)
            verdicts.append(accepts(queries, alphas=alphas, scale=scale))
            assert accepts(queries, q_acc=q_acc) == verdicts[-1], (alphas, scale)
    assert 2 <= sum(verdicts) < len(verdicts) / 2


def test_a_run_whose_weights_say_nothing_of_alphas_refuses_its_curve():
    run = couplings_of(dataclasses.replace(PYTHIA, running=SCALE_ONLY), SCALES)
    assert accepts(queries_of(run), q_acc=Curves(run).q_acc(0.118, 1.4))
    with pytest.raises(nnrw.NnrwError, match=r"like alphaS\(mZ\) = 0.121, which is new"):
        queries_of(run).curves(q_acc=coupling(PYTHIA, MU2, 0.121) / run.coupling)


def test_a_batch_is_judged_point_by_point():
    queries = queries_of(couplings_of(toy_shower(), DESIGNS["both raise the coupling"]))
    corner, beside = (0.124, 0.6), (0.117, 1.0)  # only its trained ranges cover the corner
    curves = queries.curves(*np.transpose([corner, beside]))
    curves = np.vstack([curves[[1] * 300], curves, queries.curves(0.104, extrapolate=True)])
    assert accepts(queries, q_acc=curves[:-1])
    with pytest.raises(nnrw.NnrwError, match=r"\(number 303\) is like alphaS\(mZ\) = 0.104"):
        queries.curves(q_acc=curves)


def test_a_scale_factor_without_compensation_is_judged_by_its_curve():
    run = couplings_of(CSS, [*ALPHAS, (0.118, 0.25), (0.118, 2)], np.geomspace(1, 8317, 60))
    bare = Queries(run, Inputs(run, compensated=False))
    expected = coupling(dataclasses.replace(CSS, scale_scheme=0), run.mu2, 0.118, 1.3)
    assert bare.curves(scale=1.3) == pytest.approx(expected / run.coupling)
    assert accepts(queries_of(run), scale=0.25)
    assert not accepts(bare, scale=0.25)


@pytest.mark.parametrize("points", [ALPHAS + SCALES, DESIGNED])
def test_a_pdf_sets_running_is_covered_where_both_parameters_were_varied(points):
    queries = queries_of(couplings_of(CSS, points))
    nnpdf31 = queries.of_alphas(lambda mu2: coupling(toy_shower(), mu2, 0.118))
    assert accepts(queries, q_acc=nnpdf31)


@pytest.fixture(scope="module")
def alphas_model(toy_run):
    ratios = read_ratios(toy_run)
    return train_on(ratios.only(name for name in ratios.sources if name.endswith("MUR2=1")))


@pytest.mark.parametrize(
    "call",
    [
        lambda model, q_acc, **options: model.predict(q_acc=q_acc, **options).value,
        lambda model, q_acc, **options: model.central(q_acc=q_acc, **options),
        lambda model, q_acc, **options: model.gradient(q_acc, **options),
        lambda model, q_acc, **options: model.torch_module(**options)(q_acc=torch.tensor(q_acc)),
    ],
)
def test_no_call_answers_for_a_scale_that_was_never_varied(alphas_model, call):
    q_acc = alphas_model.queries.curves(scale=2, extrapolate=True)
    with pytest.raises(nnrw.NnrwError, match="like scale factor = 2, which is new"):
        call(alphas_model, q_acc)
    assert np.isfinite(np.asarray(call(alphas_model, q_acc, extrapolate=True))).all()


def test_no_option_answers_for_a_scale_that_was_never_varied(alphas_model, cli, tmp_path):
    model, table, other = (tmp_path / name for name in ("m.nnrw", "alphas.txt", "other.yaml"))
    alphas_model.save(model)
    q = np.geomspace(0.3, 300, 400)
    np.savetxt(table, np.c_[q, coupling(toy_shower(), q**2, 0.114)])
    write_couplings(nnrw.Toy((), 0.114, 0.5).couplings(), other)
    for options in ["--couplings", other], ["--table", table, "--scale", 0.5]:
        assert "new to the model" in cli("predict", model, *options, "-o", tmp_path / "b.csv").err
    assert cli("predict", model, "--table", table, "-o", tmp_path / "b.csv").status == 0
