"""Whole processes, start-up included."""

import shutil

import yaml

import nnrw
from benchmarks.speed import large_runs
from benchmarks.speed.measure import nnrw_process, python_process, row
from nnrw.runs.run_folder import job_files

THRUST_SETTINGS = {
    "generator": "sherpa3", "ALPHAS(MZ)": 0.118, "ORDER_ALPHAS": 1, "pdf": 0, "SCALE_FACTOR": 1,
    "KFACTOR_SCHEME": 1, "SCALE_VARIATION_SCHEME": 1, "FS_PT2MIN": 1, "FS_AS_FAC": 1,
    "REWEIGHT_SCALE_CUTOFF": 0, "mz": 91.1876, "quark_masses": [1.42, 4.92, 172.5], "energy": 91.2,
}  # fmt: skip


def _yoda_loop(folder, rounds=1):
    script = f"import glob, yoda\nfor f in glob.glob({f'{folder}/*.yoda*'!r}): yoda.read(f)"
    return python_process(script, rounds)


def short_commands(thrust, scratch):
    model, table, kfactors = scratch / "thrust.nnrw", scratch / "table.csv", scratch / "k.nnrw"
    nnrw.train(thrust).save(model)
    nnrw_process("kfactor", "example", "-o", table)
    nnrw_process("kfactor", "train", table, "--inputs", "pt,y", "-o", kfactors)
    numpy = python_process("import numpy", rounds=5)
    for name, arguments in {
        "--help": ["--help"],
        "info MODEL": ["info", model],
        "info RUN": ["info", thrust],
        "predict": ["predict", model, "--alphas", 0.112, "-o", scratch / "bands.yoda"],
        "kfactor predict": ["kfactor", "predict", kfactors, table, "-o", scratch / "k.csv"],
    }.items():
        yield row(f"`nnrw {name}`", nnrw_process(*arguments, rounds=5), "importing numpy", numpy)


def long_commands(thrust, scratch):
    model, table = scratch / "thrust.nnrw", scratch / "table.csv"
    nnrw_process("kfactor", "example", "-o", table)
    torch = python_process("import torch", rounds=3)
    for name, arguments in {
        "train": ["train", thrust, "-o", model],
        "demo": ["demo", "-o", scratch / "demo"],
        "toy -n 1e6": ["toy", "-n", 10**6, "-o", scratch / "toy"],
        "validate": ["validate", thrust, "-o", scratch / "report"],
        "fit": ["fit", model, "--data", job_files(thrust)[0], "-o", scratch / "fit"],
        "kfactor train": ["kfactor", "train", table, "--inputs", "pt,y", "-o", scratch / "k.nnrw"],
    }.items():
        yield row(f"`nnrw {name}`", nnrw_process(*arguments, rounds=3), "importing torch", torch)


def many_bins(_, scratch):
    for bins in 1000, 10_000:
        folder, model = large_runs.on_disk(bins, scratch / "large"), scratch / "large.nnrw"
        reading = _yoda_loop(folder)
        ours = nnrw_process("train", folder, "-o", model)
        yield row(
            f"`nnrw train`: {bins:,} bins, 60 variations, 8 files", ours, "`yoda.read`", reading
        )
        ours = nnrw_process("predict", model, "--alphas", 0.112, "-o", scratch / "b.yoda", rounds=3)
        yield row(f"`nnrw predict`: {bins:,} bins", ours, "`yoda.read` of the run", reading)
        shutil.rmtree(folder)
    script = "import nnrw, benchmarks.speed.large_runs as runs; nnrw.train(runs.in_memory({}))"
    small, large = (python_process(script.format(bins)) for bins in (10_000, 100_000))
    yield row("`train` in memory, input included: 100,000 bins", large, "10,000 bins", small)


def many_files(_, scratch):
    for files in 100, 1000:
        folder = scratch / f"files{files}"
        nnrw.Toy().write(folder, 300 * files, files=files)
        ours = python_process(f"import nnrw; nnrw.read_run({str(folder)!r})", rounds=3)
        yield row(f"`read_run`: {files:,} job files", ours, "`yoda.read`", _yoda_loop(folder, 3))


def existing_files(thrust, scratch):
    points = nnrw.read_couplings(thrust / "couplings.yaml").variations
    variations = {name: {"alphas_mz": v.alphas_mz, "scale": v.scale} for name, v in points.items()}
    settings = scratch / "settings.yaml"
    settings.write_text(yaml.safe_dump({**THRUST_SETTINGS, "variations": variations}), "utf-8")
    for files in 10, 300:
        folder = scratch / f"existing{files}"
        folder.mkdir()
        for number in range(files):  # `init` only copies them, so they may be alike
            shutil.copy(job_files(thrust)[0], folder / f"{number}.yoda.gz")
        ours = nnrw_process("init", folder, "--settings", settings, "-o", scratch / f"init{files}")
        yield row(f"`nnrw init`: {files} files", ours, "`yoda.read`", _yoda_loop(folder))


def generation(_, scratch):
    for events in 2000, 50_000:
        plain, varied = (
            nnrw_process("run", "thrust", *more, "-n", events, "-o", scratch / f"{name}{events}")
            for name, more in (("plain", ["--alphas", 0.118]), ("varied", []))
        )
        yield row(f"`nnrw run thrust`: {events:,} events", varied, "one plain run", plain)
