"""The formulas against what the generators themselves compute."""

import numpy as np
import pytest

from nnrw.inputs.running import coupling, pythia

PYTHIA = {"running": "pythia8", "mz": pythia.MZ, "quark_masses": pythia.QUARK_MASSES}


# Points 0, 2, 5, 11 and 30 of the hook's dumps, from Sherpa 3.0.3 and, for css2, 2.2.16.
ONE_LOOP = {"loops": 1, "scale_scheme": 2, "fs_as_fac": 0.7}
THREE_LOOPS = {"loops": 3, "cutoff_mu2": 1.5}
PLAIN = {"cmw": False, "scale_scheme": 0, "fs_as_fac": 1.4}
SHERPA2 = {"running": "css2", "quark_masses": (1.42, 4.8, 173.21)}
DUMPS = [
    (ONE_LOOP, 0.125, 0.3, [1.0, 0.03755774, 0.15683166, 0.28977207, 0.21104055]),
    (ONE_LOOP, 0.121, 1.3, [0.62983439, 0.55401164, 0.46110027, 0.35420137, 0.20852527]),
    (THREE_LOOPS, 0.125, 0.6, [0.52574753, 0.54040614, 0.63408489, 0.40740448, 0.215044]),
    (THREE_LOOPS, 0.121, 1.3, [0.79716444, 0.62408705, 0.47198441, 0.34834616, 0.20217695]),
    (PLAIN, 0.125, 0.3, [1.0, 1.0, 0.94373564, 0.46303034, 0.22103364]),
    (PLAIN, 0.121, 1.3, [0.43739588, 0.38734482, 0.33529741, 0.26765795, 0.17309001]),
    (SHERPA2, 0.118, 1.0, [1.0, 0.98323822, 0.59978914, 0.3727582, 0.19999305]),
]


@pytest.mark.parametrize(("changes", "alphas_mz", "scale", "dumped"), DUMPS)
def test_other_sherpa_settings(make_run, changes, alphas_mz, scale, dumped):
    run = make_run(alphas_mz, scale, **changes)
    assert run.coupling[[0, 2, 5, 11, 30]] == pytest.approx(dumped, abs=2e-8)


def test_sherpa_2_has_its_own_counterterm(make_run):
    """Its dump comes from a tabulated alphaS, which is good to 1e-3."""
    dumped = [0.36523, 0.4499, 0.50349, 0.52656, 0.50738, 0.49104]
    assert make_run(0.118, 0.5, **SHERPA2).coupling[2:8] == pytest.approx(dumped, rel=1e-3)
    sherpa3 = make_run(0.118, 0.5, **{**SHERPA2, "running": "css"})
    assert sherpa3.coupling[2:8] != pytest.approx(dumped, rel=1e-2)


@pytest.mark.parametrize(
    ("loops", "cmw", "alphas_mz", "expected"),
    [
        (1, False, 0.1365, [10.31844, 0.65301797, 0.31785738, 0.11449075]),
        (1, True, 0.1365, [10.31844, 1.2429678, 0.3987454, 0.12087522]),
        (2, True, 0.11, [4.3522384, 0.69563421, 0.25840005, 0.099247482]),
        (3, False, 0.11, [10.419434, 0.36673444, 0.21582891, 0.094778829]),
    ],
)
def test_values_of_pythias_alpha_strong_class(make_run, loops, cmw, alphas_mz, expected):
    shower = make_run(loops=loops, cmw=cmw, **PYTHIA).shower
    mu2 = 0.05 * 1.3 ** np.array([0, 11, 20, 55])
    assert coupling(shower, mu2, alphas_mz) == pytest.approx(expected, rel=1e-6)
