"""The cutoff as a plain parameter: separate runs beside the coupling's weights."""

import json

import numpy as np
import pytest
from nnrw_toy.generate import generate

import nnrw
from nnrw import Toy

CUTOFFS = 0.5, 0.7, 1.3, 1.7
POINT = {"alphas": 0.114, "cutoff": 1.5}


@pytest.fixture(scope="module")
def runs(toy_run):
    return [toy_run, *(Toy((), cutoff=c).run(100_000, 20 + k) for k, c in enumerate(CUTOFFS))]


@pytest.fixture(scope="module")
def rerun():
    return Toy((), POINT["alphas"], cutoff=POINT["cutoff"]).run(200_000, seed=9)


def chi2_per_bin(bands, run):
    pulls = [
        (bands[path].value - tally.value[0]) / np.hypot(bands[path].total_error, tally.error[0])
        for path, tally in run.tallies.items()
    ]
    return np.mean(np.concatenate(pulls) ** 2)


def test_no_emission_is_below_twice_the_cutoff():
    lead = generate(20_000, cutoff=7.0).t_lead
    filled = lead.entries[0, 1:-1] > 0
    assert np.array_equal(filled, lead.edges[1:] > 14)


def test_a_separate_run_off_both_axes_closes(runs, rerun):
    model = nnrw.train(runs)
    assert chi2_per_bin(model.predict(parameters=POINT), rerun) < 2
    assert chi2_per_bin(model.predict(POINT["alphas"]), rerun) > 20
    assert chi2_per_bin(model.predict(parameters={"cutoff": POINT["cutoff"]}), rerun) > 10


def test_the_papers_recipe_takes_the_cutoff_as_one_more_input(runs):
    model = nnrw.train(runs, recipe="paper", replicas=2, inputs=8, max_steps=20)
    assert model.networks.perceptrons.sizes[0] == 9
    low, high = model.central(parameters={"cutoff": [1.2, 1.2 + 1e-6]})
    slope = model.parameter_gradient(parameters={"cutoff": 1.2})[:, 2]
    assert slope.any()
    assert slope == pytest.approx((high - low) / 1e-6, rel=1e-3, abs=1e-9)


def test_a_fit_finds_both(runs, rerun):
    result = nnrw.fit(nnrw.train(runs), rerun, free="cutoff")
    for name, true in POINT.items():
        found = result.parameters[name]
        assert abs(found.value - true) < 2.5 * found.error
    assert result.alphas_mz.error < 0.002
    assert result.parameters["cutoff"].error < 0.2
    assert result.correlation is None
    assert len(result.scale_variation) == 2 or "scale-variation" in result.warnings[-1]


def test_a_curve_can_not_stand_for_a_run_at_another_cutoff(runs, rerun, toy_model):
    with pytest.raises(nnrw.NnrwError, match="moves cutoff, which no curve holds"):
        nnrw.train(runs).queries.of_couplings(rerun.couplings)
    with pytest.raises(nnrw.NnrwError, match=r"sets cutoff to 1\.5, and the model has no such"):
        toy_model.queries.of_couplings(rerun.couplings)


@pytest.mark.yoda
def test_from_the_command_line(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def nnrw_(line):
        outcome = cli(*line.split())
        assert outcome.status == 0, outcome.err
        return outcome.out

    def values(options):
        nnrw_(f"predict m.nnrw {options} -o bands.json")
        return json.loads((tmp_path / "bands.json").read_bytes())[1]

    (tmp_path / "runs").mkdir()
    nnrw_("toy -n 30000 --files 8 -o runs/nominal")
    for seed, cutoff in enumerate([0.6, 1.3, 1.7], start=2):
        nnrw_(f"toy -n 30000 --files 2 --seed {seed} --set cutoff={cutoff} -o runs/{cutoff}")
    nnrw_("toy -n 30000 --files 2 --seed 9 --set cutoff=1.5 alphas=0.114 -o data")
    nnrw_("train runs -o m.nnrw")
    assert "cutoff: trained from 0.6 to 1.7" in nnrw_("info m.nnrw")
    expected = nnrw.load("m.nnrw").predict(parameters=POINT)["/NNRW_TOY/N_em"].value
    for options in "--alphas 0.114 --set cutoff=1.5", "--couplings data/couplings.yaml":
        assert values(options)["value"] == pytest.approx(expected)
    low, high = (np.array(values(f"--set cutoff={c}")["value"]) for c in (0.8, 1.25))
    around = values("--set cutoff=0.8,1.25")
    assert around["value"] == pytest.approx(values("")["value"])
    reach = np.maximum(np.maximum(low, high) - around["value"], 0)
    assert around["envelope_up"] == pytest.approx(reach, abs=1e-7)
    nnrw_("fit --free cutoff m.nnrw --data data --set alphas=0.114 -o fit")
    found = json.loads((tmp_path / "fit/fit.json").read_bytes())["parameters"]
    assert found["alphas"]["value"] == 0.114
    assert abs(found["cutoff"]["value"] - 1.5) < 3 * found["cutoff"]["error"] < 0.3


@pytest.mark.yoda
@pytest.mark.parametrize(("own", "foreign"), [(1, 2), (2, 1)])
def test_a_job_of_another_cutoff_is_refused(tmp_path, own, foreign):
    for seed, cutoff in enumerate([own, foreign]):
        Toy((), cutoff=cutoff).write(tmp_path / str(cutoff), 500, seed, files=1)
    with pytest.raises(nnrw.NnrwError, match="another set-up"):
        Toy((), cutoff=foreign).write(tmp_path / str(own), 500, 5)
    (job,) = (tmp_path / str(foreign)).glob("*.yoda.gz")
    job.rename(tmp_path / str(own) / job.name)
    with pytest.raises(nnrw.NnrwError, match=r"another set-up .*\(cutoff is"):
        nnrw.read_run(tmp_path / str(own))
