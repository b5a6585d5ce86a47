"""Jobs of the analysis MANY_KINDS, made by the real Rivet from a shower with Poisson emissions.

Run as a script, it turns the HepMC files that it is given into YODA files.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests import poisson_shower as shower

ROOT = Path(__file__).parents[2]


def run_tool(*command, plugins, cwd=None):
    tools = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": tools, "RIVET_ANALYSIS_PATH": str(plugins)}
    subprocess.run(command, env=environment, cwd=cwd, check=True, capture_output=True)


def compile_into(plugins):
    source = Path(__file__).with_name("MANY_KINDS.cc")
    run_tool("rivet-build", "RivetMANY_KINDS.so", source, "-O0", plugins=plugins, cwd=plugins)


def write_events(path, events, rng, factors):
    """An event has 1 + n photons. The file's cross section is an estimate, as a generator's is."""
    lines = ["HepMC::Version 3.02.05", "HepMC::Asciiv3-START_EVENT_LISTING"]
    lines.append("W " + r"\|".join(["Weight", *factors]))
    cross_section = rng.normal(40, 2)
    for number, n in enumerate(rng.poisson(shower.MEAN, events).tolist()):
        weights = [3 * shower.weight(n, q) for q in (1.0, *factors.values())]
        lines += [f"E {number} 1 {3 + n}", "U GEV MM", "W " + " ".join(map(str, weights))]
        lines.append(f"A 0 GenCrossSection {cross_section} 1 {events} {events}")
        lines += ["P 1 0 11 0 0 45 45 0 4", "P 2 0 -11 0 0 -45 45 0 4", "V -1 0 [1,2]"]
        energies = rng.exponential(1 + 0.2 * n, 1 + n)
        lines += [f"P {3 + i} -1 22 {e} 0 0 {e} 0 1" for i, e in enumerate(energies)]
    path.write_text("\n".join([*lines, "HepMC::Asciiv3-END_EVENT_LISTING\n"]), encoding="utf-8")


def write_runs(root, runs, factors, plugins):
    """Write a run folder for each name in `runs`, which gives the sizes of its jobs."""
    rng, files = np.random.default_rng(0), []
    for name, sizes in runs.items():
        shower.write_run(root / name, jobs=(), factors=factors)
        for job, events in enumerate(sizes):
            files.append(root / name / f"job{job:02}.hepmc")
            write_events(files[-1], events, rng, factors)
    run_tool(sys.executable, "-m", __name__, *files, plugins=plugins, cwd=ROOT)


if __name__ == "__main__":
    import rivet

    for name in sys.argv[1:]:
        handler = rivet.AnalysisHandler()
        handler.addAnalysis("MANY_KINDS")
        run = rivet.Run(handler)
        run.init(name)
        while run.processEvent() and run.readEvent():
            pass
        run.finalize()
        handler.finalize()
        handler.writeData(name.replace(".hepmc", ".yoda"))
