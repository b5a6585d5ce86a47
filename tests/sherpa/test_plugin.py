import math
import subprocess

import numpy as np
import pytest

from nnrw.sherpa.installation import find_installation

pytestmark = pytest.mark.sherpa
THRUST = "/NNRW_THRUST/thrust"


def star(prongs):
    return [(math.cos(a), math.sin(a), 0) for a in np.arange(prongs) * 2 * math.pi / prongs]


# momenta: thrust
EVENTS = [
    (star(2), 1.0),
    (star(3), 2 / 3),
    (star(4), 1 / math.sqrt(2)),
    ([(3, 0, 0), (0, 4, 0), (-3, -4, 0)], 10 / 12),  # three partons: the largest energy fraction
    ([(0.6, 0.8, 0), (-0.6, -0.8, 0), (0, 0, 0.1), (0, 0, -0.1)], math.sqrt(4.04) / 2.2),
]


def hepmc(events):
    lines = ["HepMC::Version 3.02.05", "HepMC::Asciiv3-START_EVENT_LISTING"]
    for number, momenta in enumerate(events):
        lines += [
            f"E {number} 1 {len(momenta) + 2}",
            "U GEV MM",
            "W 1",
            "A 0 GenCrossSection 1 0 1 1",
        ]
        lines += ["P 1 0 11 0 0 45.6 45.6 0 4", "P 2 0 -11 0 0 -45.6 45.6 0 4", "V -1 0 [1,2]"]
        for index, p in enumerate(momenta, start=3):
            lines.append(f"P {index} -1 22 {p[0]} {p[1]} {p[2]} {math.hypot(*p)} 0 1")
    return "\n".join([*lines, "HepMC::Asciiv3-END_EVENT_LISTING\n"])


def test_events_with_known_thrust(sherpa3, tmp_path):
    import yoda

    (tmp_path / "events.hepmc").write_text(hepmc(p for p, _ in EVENTS), encoding="utf-8")
    subprocess.run(
        ["rivet", "-a", "NNRW_THRUST", "-o", tmp_path / "out.yoda", tmp_path / "events.hepmc"],
        cwd=sherpa3.prepared / "sherpa",
        env=find_installation().environment(),
        capture_output=True,
        check=True,
    )
    expected, _ = np.histogram([t for _, t in EVENTS], np.linspace(0.58, 1, 43), density=True)
    np.testing.assert_allclose(yoda.read(str(tmp_path / "out.yoda"))[THRUST].vals(), expected, 1e-6)


def test_stock_analyses_on_hadrons(sherpa, tmp_path):
    import yoda

    card = sherpa.write_card(tmp_path / sherpa.card.name, "thrust-hadrons")
    names = ["NNRW_THRUST", "ALEPH_2004_I636645", "DELPHI_2011_I890503"]
    analyses = [f"--analysis={name}" for name in names]
    sherpa.nnrw("run", card, *analyses, "--variations=none", "-n", 400, "-o", tmp_path / "run")
    result = yoda.read(str(tmp_path / "run/seed1-001.yoda.gz"), patterns="thrust|d54-|d0[12]-")
    aleph = result["/ALEPH_2004_I636645/d54-x01-y01"]
    np.testing.assert_allclose(result[THRUST].vals(), aleph.vals(), 1e-6)
    reference = yoda.read(str(tmp_path / "run/sherpa/NNRW_THRUST.yoda"))["/REF" + THRUST]
    np.testing.assert_allclose(reference.xEdges(), result[THRUST].xEdges())
    # As measured: charged particles per event, and the energy fraction of the last b hadron in
    # its decay chain, which only a full record gives.
    assert result["/ALEPH_2004_I636645/d01-x01-y01"].vals()[0] == pytest.approx(20.7, rel=0.08)
    assert result["/DELPHI_2011_I890503/d02-x01-y01"].vals()[0] == pytest.approx(0.70, abs=0.07)
