"""Real Pythia 8 output through `nnrw init`, training and prediction, against separate runs.

python -m benchmarks.pythia_closure FOLDER [-n EVENTS]

Pythia's files stay in FOLDER, and a second call reuses them.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import nnrw
from nnrw.existing import init_run
from nnrw.sherpa.installation import tool_environment

ANALYSIS = "ALEPH_2004_I636645"
THRUST = f"/{ANALYSIS}/d54-x01-y01"
ENERGY = 91.2
PROCESS = [
    "Beams:idA = 11",
    "Beams:idB = -11",
    f"Beams:eCM = {ENERGY}",
    "PDF:lepton = off",
    "WeakSingleBoson:ffbar2gmZ = on",
    "23:onMode = off",
    "23:onIfAny = 1 2 3 4 5",
    "TimeShower:QEDshowerByQ = off",
    "HadronLevel:all = off",
    "Print:quiet = on",
]
# Given to Pythia as its card, and to `nnrw init` as its settings.
SHOWER = {
    "TimeShower:alphaSvalue": 0.1365,
    "TimeShower:alphaSorder": 1,
    "TimeShower:alphaSuseCMW": "off",
    "TimeShower:renormMultFac": 1.0,
    "TimeShower:pTmin": 1.0,
    "UncertaintyBands:FSRpTmin2Fac": 0.0,
    "UncertaintyBands:deltaAlphaSmax": 1.0,
    "UncertaintyBands:muSoftCorr": "off",
}
MU_FACTORS = (0.6, 0.7, 0.8, 0.9, 1.1, 1.25, 1.4, 1.6, 1.8, 2.0)
SEPARATE = {"a0.128": (0.128, 1.0), "s0.55": (0.1365, 0.55)}


def variation_card(mu_factors):
    """Ask for these scale variations, and for one of another kind that must be skipped."""
    listed = [f"v{i} fsr:muRfac={factor}" for i, factor in enumerate(mu_factors)]
    return {
        "UncertaintyBands:doVariations": "on",
        "UncertaintyBands:List": "{" + ", ".join([*listed, "hard fsr:cNS=2.0"]) + "}",
    }


def write_settings(path):
    lines = [f"{key}: {value}\n" for key, value in {**SHOWER, "energy": ENERGY}.items()]
    path.write_text("".join(lines), encoding="utf-8")
    return path


def _hepmc(pythia, number):
    """One event's beams and final partons in HepMC3's text format, with Pythia's own weights."""
    info, event = pythia.infoPython(), pythia.event
    final = [particle for particle in event if particle.isFinal()]
    lines = [
        f"E {number} 1 {len(final) + 2}",
        "U GEV MM",
        "W " + " ".join(map(repr, info.weightValueVector())),
        f"A 0 GenCrossSection {1e9 * info.sigmaGen()} {1e9 * info.sigmaErr()} -1 -1",
    ]
    for index, p in enumerate([event[1], event[2], *final], start=1):
        if index == 3:
            lines.append("V -1 0 [1,2]")
        vertex, status = (0, 4) if index < 3 else (-1, 1)
        lines.append(
            f"P {index} {vertex} {p.id()} {p.px()} {p.py()} {p.pz()} {p.e()} {p.m()} {status}"
        )
    return "\n".join(lines) + "\n"


def run_pythia(path, events, seed, changes):
    """Run Pythia into the `rivet` command, which writes `path`."""
    import pythia8

    pythia = pythia8.Pythia(str(Path(sys.prefix, "share", "Pythia8", "xmldoc")), False)
    card = {**SHOWER, **changes, "Random:setSeed": "on", "Random:seed": seed}
    for line in [*PROCESS, *(f"{key} = {value}" for key, value in card.items())]:
        if not pythia.readString(line):
            raise RuntimeError(f"Pythia refused {line}")
    pythia.init()
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".hepmc") as stream:
        stream.write("HepMC::Version 3.02.00\nHepMC::Asciiv3-START_EVENT_LISTING\n")
        for number in range(events):
            while not pythia.next():
                pass
            if number == 0:
                stream.write("W " + "\\|".join(pythia.infoPython().weightNameVector()) + "\n")
            stream.write(_hepmc(pythia, number))
        stream.write("HepMC::Asciiv3-END_EVENT_LISTING\n")
        stream.flush()
        command = ["rivet", "-q", "-a", ANALYSIS, "-o", path, stream.name]
        subprocess.run(command, env=tool_environment(), capture_output=True, check=True)
    return path


def generate(folder, events):
    """Write the weighted run, in four jobs, and the separate runs that are not there yet."""
    cards = {f"weights{job}": (events // 4, variation_card(MU_FACTORS)) for job in range(4)}
    for name, (alphas_mz, scale) in SEPARATE.items():
        point = {"TimeShower:alphaSvalue": alphas_mz, "TimeShower:renormMultFac": scale}
        cards[name] = events, point
    folder.mkdir(exist_ok=True)
    for seed, (name, (size, card)) in enumerate(cards.items(), start=1):
        if not (path := folder / f"{name}.yoda.gz").exists():
            run_pythia(folder / f".{path.name}", size, seed, card).rename(path)


def thrust_in(path):
    """Rivet's own thrust distribution in a file, and its errors."""
    import yoda

    bins = yoda.read(str(path), patterns=f"^{THRUST}$")[THRUST].bins()
    return np.array([(b.val(), b.totalErrAvg()) for b in bins]).T


def chi2_per_bin(value, error, path):
    """Compare a thrust distribution with that in a file, where both have entries."""
    truth, truth_error = thrust_in(path)
    used = (truth > 5 * truth_error) & (value > 0)  # 25 entries or more
    return np.mean((value - truth)[used] ** 2 / (error**2 + truth_error**2)[used]), used.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("-n", "--events", type=int, default=100_000, help="in each run")
    args = parser.parse_args()
    folder = args.folder
    generate(folder, args.events)
    jobs = sorted(folder.glob("weights*.yoda.gz"))
    print(init_run(jobs, folder / "run", write_settings(folder / "settings.yaml")))
    model = nnrw.train([folder / "run"], select=[f"^{THRUST}$"])

    for name, (alphas_mz, scale) in SEPARATE.items():
        points = {"prediction": (alphas_mz, scale), "the nominal, for contrast": (None, None)}
        if scale != 1:
            points["mu taken for mu², for contrast"] = alphas_mz, scale**0.5
        for label, point in points.items():
            bands = model.predict(*point, extrapolate=True)  # no weight varies alphaS(mZ)
            chi2, bins = chi2_per_bin(bands.value, bands.total_error, folder / f"{name}.yoda.gz")
            print(f"separate run {name}, {label}: chi2 per bin {chi2:.2f} ({bins} bins)")


if __name__ == "__main__":
    main()
