"""Events per CPU second of `nnrw run`, and the share of the time that the hooks take.

    python -m benchmarks.sherpa_speed [--events 20000]

Two runs with and without hooks differ by more noise than the hooks cost, and Rivet cannot be fed
without one. So the hooks are compiled once more with a stopwatch around every call that Sherpa
makes to them, which pauses while Rivet analyses.
"""

import argparse
import os
import re
import resource
import subprocess
import tempfile
from pathlib import Path

from nnrw.base.bundled import bundled
from nnrw.sherpa import Setup, prepare
from nnrw.sherpa.installation import tool_environment

ANALYZE = "_ZN5Rivet15AnalysisHandler7analyzeERN6HepMC38GenEventE"
STOPWATCH = """
#include <chrono>
#define registration couplings_registration
#include "NNRWCouplings.cc"
#undef registration
#include "NNRWRivet.cc"

static double hooks = 0, start = 0;
static double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}
extern "C" void __real_ANALYZE(void*, void*);
extern "C" void __wrap_ANALYZE(void* handler, void* event) {
  hooks += now();
  __real_ANALYZE(handler, event);
  hooks -= now();
}
struct Timed : SHERPA::Userhook_Base {
  nnrw::Couplings couplings;
  nnrw::RivetBridge bridge;
  long calls = 0;
  Timed(SHERPA::Sherpa& sherpa) : Userhook_Base("Timed"), couplings(sherpa), bridge(sherpa) {}
  NNRW_RUN(blobs) {
    if (++calls == 3) hooks = 0, start = now();  // Rivet has loaded its analyses by now
    hooks -= now();
    couplings.Run(blobs WEIGHT);
    bridge.Run(blobs WEIGHT);
    hooks += now();
    return ATOOLS::Return_Value::Nothing;
  }
  void Finish() override { std::cout << "overhead " << hooks / (now() - start - hooks) << "\\n"; }
};
static Registration<Timed> timed("Timed");
""".replace("ANALYZE", ANALYZE)


def build_stopwatch(installation, folder):
    weight = "#define WEIGHT " + (", start" if installation.major == 2 else "")
    (folder / "Timed.cc").write_text(weight + STOPWATCH, encoding="utf-8")
    for source in bundled("sherpa_hooks").iterdir():
        (folder / source.name).symlink_to(source)
    environment = tool_environment()
    compiler = subprocess.check_output(["rivet-config", "--cxx"], env=environment, text=True)
    environment["CXX"] = f"{compiler.strip()} -Wl,--wrap={ANALYZE}"
    command = ["sh", "build.sh", installation.prefix, "Timed"]
    subprocess.run(command, cwd=folder, env=environment, check=True)


def sherpa(setup, prepared, libraries, events):
    """Return Sherpa's output and CPU seconds."""
    environment = setup.installation.environment()
    environment["LD_LIBRARY_PATH"] += os.pathsep + str(libraries)
    card = setup.edited_card()
    text = (prepared / card.file_name).read_text(encoding="utf-8")
    text = re.sub(r"NNRWCouplings, ?NNRWRivet", "Timed", text)
    (prepared / card.file_name).write_text(text, encoding="utf-8")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output(
        [setup.installation.executable, "-e", str(events)], cwd=prepared, env=environment, text=True
    )
    return output, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=20_000)
    events = parser.parse_args().events
    setups = {
        "thrust, no variations": Setup("thrust", variations="none"),
        "thrust": Setup("thrust"),
        "thrust-paper": Setup("thrust-paper"),
        "thrust-hadrons": Setup("thrust-hadrons"),
    }
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        installation = setups["thrust"].installation
        build_stopwatch(installation, scratch)
        print(f"Sherpa {installation.version:<17}events/CPU s  start-up/s  hooks")
        for number, (title, setup) in enumerate(setups.items()):
            prepared = prepare(setup, scratch / str(number))
            _, start_up = sherpa(setup, prepared, scratch, 3)
            output, seconds = sherpa(setup, prepared, scratch, events)
            overhead = float(re.search(r"overhead (\S+)", output)[1])
            rate = events / (seconds - start_up)
            print(f"{title:<24}{rate:12.0f}{start_up:12.1f}{overhead:7.1%}", flush=True)


if __name__ == "__main__":
    main()
