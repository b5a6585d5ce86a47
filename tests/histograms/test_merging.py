"""Every kind of `finalize`, against the real `rivet-merge -e`."""

import importlib.util
import shutil

import numpy as np
import pytest

import nnrw
from nnrw.histograms.exact_merging import UNMERGEABLE
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.job_reader import JobReader
from nnrw.histograms.yoda_io.rivet_merge import own_analyses
from nnrw.ratios.ratios import Ratios, Smearing
from tests import poisson_shower as shower
from tests.histograms import many_kinds

pytestmark = pytest.mark.rivet
FACTORS = {"down": 0.85, "up": 1.2}
RUNS = {"equal": [40] * 40, "unequal": [400, 30, 200]}
LIBRARY = "RivetMANY_KINDS.so"
ADDITIVE = ["counts", "per_weight", "per_selected", "xsec", "area", "visible_area", "profile"]
BY_FORMULA = ["to_xsec", "to_mean", "guarded", "ratio", "efficiency", "shape_ratio", "bars"]
BY_SIZE = ["constant", "unit_change", "per_event"]
BY_RIVET = ["asymmetry", "cumulative", "scaled_profile", "width"]


def paths(*names):
    return {f"/MANY_KINDS/{name}" for name in names}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Runs as `nnrw run` leaves them: the analysis is in their `sherpa/`, and in the cache."""
    root = tmp_path_factory.mktemp("kinds")
    plugins = root / "cache" / "nnrw" / "MANY_KINDS-0"
    plugins.mkdir(parents=True)
    many_kinds.compile_into(plugins)
    many_kinds.write_runs(root, RUNS, FACTORS, plugins)
    for name in RUNS:
        shutil.copytree(plugins, root / name / "sherpa")
        options = "-e", "--assume-reentrant", "-o", root / f"{name}.yoda"
        many_kinds.run_tool("rivet-merge", *options, *root.glob(f"{name}/*.yoda"), plugins=plugins)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(root / "cache"))
        yield root


@pytest.fixture(scope="module")
def run(root):
    return nnrw.read_run(root / "equal")


@pytest.fixture
def without_rivet(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name != "rivet" and find(name))


def assert_as_rivet(run, merged):
    rivets = JobReader(YodaFile(merged), ["", *FACTORS])
    for path, tally in run.tallies.items():
        value, error = rivets.values(path)
        assert tally.value == pytest.approx(value, rel=2e-5, nan_ok=True), path
        if path in paths("profile", "xsec", "ratio"):
            assert np.sqrt(tally.variance) / tally.weight.sum(axis=0) == pytest.approx(error, 2e-5)


def test_every_stream_of_every_kind_is_what_rivet_merge_gives(root, run):
    assert set(run.tallies) == paths(*ADDITIVE, *BY_FORMULA, *BY_SIZE, *BY_RIVET)
    assert_as_rivet(run, root / "equal.yoda")
    growing = {path for path, tally in run.tallies.items() if tally.grows_with_events}
    assert growing == paths("counts", "constant", "unit_change", "cumulative")


def test_what_is_not_reentrant_is_skipped(run):
    assert "reentrant" in run.skipped["/MANY_KINDS/member"]


@pytest.mark.parametrize(("name", "unknown"), [("equal", BY_SIZE), ("unequal", [])])
@pytest.mark.usefixtures("without_rivet")
def test_without_rivet_an_object_is_right_or_skipped(root, name, unknown):
    run = nnrw.read_run(root / name)
    assert_as_rivet(run, root / f"{name}.yoda")
    skipped = {path for path, reason in run.skipped.items() if reason == UNMERGEABLE}
    assert skipped == paths("member", *BY_RIVET, *unknown)


def test_objects_that_add_up_are_read_only_once(root, monkeypatch):
    monkeypatch.setattr("nnrw.runs.run.merge_exactly", None)
    run = nnrw.read_run(root / "equal", [f"/{name}$" for name in ADDITIVE])
    assert set(run.tallies) == paths(*ADDITIVE)


def test_the_jackknife_follows_finalize(run):
    noise = Smearing(Ratios.of([run]), 40, 0)

    def relative(name):
        path = f"/MANY_KINDS/{name}"
        return noise.nominal(path) / run.tallies[path].value[0, :, None], noise(path)

    # Each pair is one quantity: by Rivet, and by adding.
    for refinalised, added in ("constant", "counts"), ("bars", "per_weight"):
        for found, expected in zip(relative(refinalised), relative(added), strict=True):
            assert np.abs(found - expected).max() < 0.05 * expected.std()
    # An efficiency is binomial, which Rivet's own error says.
    efficiency = run.tallies["/MANY_KINDS/efficiency"]
    jackknife = noise.nominal("/MANY_KINDS/efficiency").std(axis=1)
    assert np.mean(jackknife / np.sqrt(efficiency.variance[0])) == pytest.approx(1, abs=0.2)


def test_a_library_is_loaded_only_from_the_users_own_cache(root, tmp_path):
    assert own_analyses(root / "equal") == [str(root / "cache" / "nnrw" / "MANY_KINDS-0")]
    (tmp_path / "sherpa").mkdir()
    (tmp_path / "sherpa" / LIBRARY).write_bytes(b"built by someone else")
    assert own_analyses(tmp_path) == []


def test_files_without_raw_objects_are_averaged_with_a_warning(tmp_path, caplog):
    import yoda

    folder = shower.write_run(tmp_path / "run", (200, 200), factors=FACTORS)
    values = []
    for job in folder.glob("*.yoda"):
        items = yoda.read(str(job))
        values.append(items["/A/xsec"].vals())
        yoda.write([item for path, item in items.items() if path.startswith("/A/xsec")], str(job))
    run = nnrw.read_run(folder)
    assert run.tallies["/A/xsec"].value[0] == pytest.approx(np.mean(values, axis=0))
    assert "no /RAW objects for /A/xsec" in caplog.text


def test_histograms_that_come_normalised_are_not_taken_for_counts(tmp_path):
    import yoda

    folder = shower.write_run(tmp_path / "run", (200, 200), factors=FACTORS)
    for job in folder.glob("*.yoda"):
        items = [item for path, item in yoda.read(str(job)).items() if "/RAW/A/unit" in path]
        for item in items:
            item.normalize()
            item.rmAnnotation("ScaledBy")
            item.setPath(item.path().removeprefix("/RAW"))
        yoda.write(items, str(job))
    tally = nnrw.read_run(folder).tallies["/A/unit"]
    assert tally.value @ tally.observable.binning.volumes == pytest.approx(1, rel=1e-5)
