import numpy as np
import pytest

import nnrw
from benchmarks import pythia_closure as closure
from nnrw.existing import init_run


def mean_one_minus_thrust(value, error):
    centres = 1 - np.linspace(0.585, 0.995, 42)
    return value @ centres / 100, np.sqrt(np.nansum((error * centres) ** 2)) / 100


@pytest.mark.pythia
@pytest.mark.rivet
def test_a_real_weight_is_the_separate_run_at_the_scale_that_init_reads(tmp_path):
    card = closure.variation_card([3.0])
    weights = closure.run_pythia(tmp_path / "weights.yoda", 2500, 1, card)
    init_run([weights], tmp_path / "run", closure.write_settings(tmp_path / "settings.yaml"))
    run = nnrw.read_run(tmp_path / "run", [closure.THRUST])
    (variation,) = run.couplings.variations.values()
    assert variation.scale == 9

    card = {"TimeShower:renormMultFac": variation.scale}
    separate = closure.thrust_in(closure.run_pythia(tmp_path / "separate.yoda", 2500, 2, card))
    truth, truth_error = mean_one_minus_thrust(*separate)
    tally = run.tallies[closure.THRUST]
    nominal, varied = map(mean_one_minus_thrust, tally.value, tally.error)
    assert abs(varied[0] - truth) < 3 * np.hypot(varied[1], truth_error)
    assert nominal[0] - truth > 4 * np.hypot(nominal[1], truth_error)
