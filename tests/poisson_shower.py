"""A shower with an exact answer, filled into real YODA objects of every kind.

It emits n ~ Poisson(MEAN) times at any scale, so a constant q_acc gives the weight
q^n exp(-MEAN (q - 1)).
"""

import numpy as np
from nnrw_toy.paper import MU2

from nnrw.inputs.couplings import Couplings, Variation
from nnrw.inputs.couplings_file import write_couplings
from nnrw.inputs.running import coupling, toy_shower

MEAN = 2.0
FACTORS = {"down2": 0.8, "down1": 0.9, "up 1 #x": 1.1, "up: 2": 1.25}
EDGES = [-0.5, 0.5, 1.5, 2.5, 4.5]


def weight(n, q):
    return q**n * np.exp(-MEAN * (q - 1))


def flat(q):
    return np.full(len(MU2), q)


def write_run(folder, jobs=(3000,), seed=0, factors=FACTORS):
    import yoda

    folder.mkdir(exist_ok=True)
    shower = toy_shower()
    variations = {name: Variation(flat(q)) for name, q in factors.items()}
    nominal = coupling(shower, MU2, 0.118)
    couplings = Couplings("test", MU2, shower, 0.118, 1.0, nominal, variations)
    write_couplings(couplings, folder / "couplings.yaml")
    rng = np.random.default_rng(seed)
    for job, events in enumerate(jobs):
        n = rng.poisson(MEAN, events)
        streams = {"": 1.0, **{f"[{name}]": q for name, q in factors.items()}}
        items = [item for tag, q in streams.items() for item in objects(n, weight(n, q), tag)]
        yoda.write(items, str(folder / f"job{job}.yoda"))
    return folder


def objects(n, w, tag):
    import yoda

    raw = {
        "/A/unit": yoda.Histo1D([*EDGES, 40.5]),
        "/A/xsec": yoda.Histo1D(EDGES),
        "/A/counts": yoda.Histo1D(EDGES),
        "/A/masked": yoda.Histo1D(EDGES),
        "/A/empty": yoda.Histo1D([50.0, 60.0, 70.0]),
        "/A/signed": yoda.Histo1D(EDGES),
        "/A:MODE=X/integers": yoda.BinnedHisto1D([0, 1, 2]),
        "/A/strings": yoda.BinnedHisto1D(["none", "some"]),
        "/A/plane": yoda.Histo2D([-0.5, 0.5, 1.5], [0.0, 1.0, 3.0]),
        "/A/profile": yoda.Profile1D([0.0, 1.0, 2.0]),
        "/A/counter": yoda.Counter(),
        "/_EVTCOUNT": yoda.Counter(),
    }
    raw["/A/masked"].maskBin(2)
    for event, (count, weight_) in enumerate(zip(n.tolist(), w.tolist(), strict=True)):
        for path in "/A/unit", "/A/xsec", "/A/counts", "/A/masked":
            raw[path].fill(float(count), weight_)
        raw["/A/signed"].fill(float(count), -weight_ if count == 1 else weight_)
        raw["/A:MODE=X/integers"].fill(count, weight_)
        raw["/A/strings"].fill("some" if count else "none", weight_)
        raw["/A/plane"].fill(float(count), 0.5 + event % 2, weight_)
        raw["/A/profile"].fill(0.5 + event % 2, float(count), weight_)
        raw["/_EVTCOUNT"].fill(weight_)
        if count == 0:
            raw["/A/counter"].fill(weight_)
    items = []
    for path, item in raw.items():
        scaled = item.clone()
        if path == "/A/unit":
            scaled.normalize()
        elif path not in ("/A/counts", "/A/profile", "/_EVTCOUNT"):
            scaled.scaleW(5 / len(n))
        item.setPath(f"/RAW{path}{tag}")
        items += [item, scaled.mkEstimate(path + tag, "stats")]
    xsec = next(item for item in items if item.path() == f"/A/xsec{tag}")
    alone, scatter = xsec.clone(), xsec.mkScatter(f"/A/scatter{tag}")
    alone.setPath(f"/A/no_twin{tag}")
    overlapping = yoda.Scatter2D(f"/A/overlapping{tag}")
    overlapping.addPoint(1.0, 1.0, 2.0, 0.1)
    overlapping.addPoint(2.0, 1.0, 2.0, 0.1)
    cross_section = yoda.Estimate0D(f"/_XSEC{tag}")
    cross_section.setVal(5 * w.mean())
    return [*items, alone, scatter, overlapping, cross_section]
