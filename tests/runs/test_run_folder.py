"""Faults in a run folder give the right result, or a message that names the file and the cause."""

import gzip
import multiprocessing
import os
import re
import shutil

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import nnrw
from nnrw.histograms.yoda_io import file as yoda_file
from nnrw.histograms.yoda_io import workers
from nnrw.runs.run_folder import read_runs
from nnrw.training.trainer import read_ratios

pytestmark = pytest.mark.yoda
PATH = "/NNRW_TOY/N_em"
WEIGHT = "ASMZ=0.108__MUR2=1"
JOB = "seed1-002.yoda.gz"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy") / "run"
    nnrw.Toy().write(folder, 12_000, files=4)
    for job in folder.glob("*.yoda.gz"):  # as other programs' files, which only their content tells
        job.write_bytes(gzip.compress(re.sub(r"NnrwRecord: .*\n", "", text_of(job)).encode()))
    return folder


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


@pytest.fixture
def refused(cli, run):
    def check(*words):
        outcome = cli("train", run, "-o", run.parent / "model.nnrw")
        assert outcome.status == 1
        assert all(word in outcome.err for word in words), outcome.err
        assert [path.name for path in run.parent.iterdir()] == ["run"]

    return check


def text_of(path):
    return gzip.decompress(path.read_bytes()).decode()


def edit(path, change):
    path.write_bytes(gzip.compress(change(text_of(path)).encode(), 1))


def edit_objects(path, change):
    import yoda

    items = yoda.read(str(path))
    change(items)
    yoda.write(list(items.values()), str(path))


def ratios(folder):
    return read_ratios(folder).histograms[PATH].ratio


def test_a_folder_holds_what_the_toy_made(original):
    in_memory = nnrw.Toy().run(12_000, files=4)
    assert ratios(original) == pytest.approx(ratios(in_memory), rel=1e-12)
    assert read_ratios(original).errors(PATH) == pytest.approx(read_ratios(in_memory).errors(PATH))


def test_wrong_couplings_are_found_in_jobs_too_small_to_tell_alone(tmp_path):
    nnrw.Toy().write(tmp_path, 12_000, files=12)
    path = tmp_path / "couplings.yaml"
    content = yaml.safe_load(path.read_text(encoding="utf-8"))
    names, curves = list(content["variations"]), list(content["variations"].values())
    content["variations"] = dict(zip(names, curves[4:] + curves[:4], strict=True))
    path.write_text(yaml.safe_dump(content), encoding="utf-8")
    with pytest.raises(nnrw.NnrwError, match="from another run"):
        read_ratios(tmp_path)


def test_points_of_one_name_are_one_toy_variation():
    run = nnrw.Toy([(0.12, 1.0), (0.12 + 1e-9, 1.0), (0.11, 1.0)]).run(1000)
    assert len(run.tallies[PATH].value) == 1 + len(run.couplings.variations) == 3


def test_each_batch_of_files_is_read_by_new_processes(run, monkeypatch):
    monkeypatch.setattr(workers, "BATCH_FILES", 2)
    files = sorted(run.glob("*.gz"))
    paths, pids = zip(*workers.read_each(lambda path: (path, os.getpid()), files), strict=True)
    assert list(paths) == files
    assert set(pids[:2]).isdisjoint(pids[2:])
    assert os.getpid() not in pids


def test_other_processes_give_the_same_result_and_errors(run, refused, monkeypatch):
    expected = ratios(run)
    monkeypatch.setattr(workers, "BATCH_FILES", 3)
    np.testing.assert_array_equal(ratios(run), expected)
    shutil.copy(run / "seed1-001.yoda.gz", run / JOB)
    refused(JOB, "is a copy")
    (run / JOB).write_bytes(b"")
    refused(JOB, "is empty")
    assert multiprocessing.active_children() == []


@given(share=st.floats(0, 0.999), between_objects=st.booleans(), zipped=st.booleans())
def test_a_file_cut_anywhere_is_refused(original, tmp_path_factory, share, between_objects, zipped):
    run = shutil.copytree(original, tmp_path_factory.mktemp("cut") / "run")
    content = (run / JOB).read_bytes() if zipped else text_of(run / JOB).rstrip().encode()
    cut = int(share * len(content))
    if between_objects and not zipped:
        cut = content.rfind(b"BEGIN", 0, cut + 5)
    (run / JOB).unlink()
    (run / (JOB if zipped else JOB.removesuffix(".gz"))).write_bytes(content[:cut])
    with pytest.raises(nnrw.NnrwError, match=r"seed1-002.*(cut short|is empty|no YODA object)"):
        nnrw.read_run(run)


def test_an_empty_file(run, refused):
    (run / "dead.yoda").touch()
    refused("dead.yoda", "is empty")


def test_a_job_that_lacks_a_weight(run, refused):
    edit_objects(run / JOB, lambda items: [items.pop(p) for p in list(items) if WEIGHT in p])
    refused(JOB, "lacks the weight", WEIGHT)


def test_a_merged_file_in_which_one_job_lacked_a_weight(run, refused):
    edit_objects(run / JOB, lambda items: items[f"/RAW/_EVTCOUNT[{WEIGHT}]"].set(900, 900, 900))
    refused(JOB, WEIGHT, "saw 900 events")


def test_a_job_with_other_bins(run, refused):
    edit(run / JOB, lambda text: text.replace("7.50000000000000000e+00]", "9.5]"))
    refused(JOB, PATH, "other bins")


def test_a_copy_of_a_job(run, refused):
    (run / "backup.yoda").write_text(text_of(run / JOB), encoding="utf-8")
    refused("backup.yoda", JOB, "is a copy")


def merge(paths, output):
    import yoda

    first, *others = (yoda.read(str(path), patterns="/RAW") for path in paths)
    items = []
    for path, raw in first.items():
        for other in others:
            raw += other[path]
        raw.setPath(path)
        items.append(raw)
        if "_EVTCOUNT" not in path:
            scaled = raw.clone()
            scaled.normalize()
            items.append(scaled.mkEstimate(path.removeprefix("/RAW"), "stats"))
    yoda.write(items, str(output))


@pytest.mark.parametrize("parts", [(0, 1, 2, 3), (1, 3)])
def test_a_merged_file_beside_its_parts(run, refused, parts):
    jobs = sorted(run.glob("*.gz"))
    merge([jobs[part] for part in parts], run / "merged.yoda")
    refused("merged.yoda", f"merger of {len(parts)} other jobs")


@settings(max_examples=6)
@given(groups=st.lists(st.integers(0, 2), min_size=4, max_size=4))
def test_ratios_do_not_depend_on_how_jobs_are_split(original, tmp_path_factory, groups):
    folder = tmp_path_factory.mktemp("split")
    shutil.copy(original / "couplings.yaml", folder)
    jobs = np.array(sorted(original.glob("*.gz")))
    for group in set(groups):
        merge(jobs[np.equal(groups, group)], folder / f"{group}.yoda")
    ours, theirs = read_ratios(folder), read_ratios(original)
    assert ours.histograms[PATH].ratio == pytest.approx(theirs.histograms[PATH].ratio, rel=1e-5)
    assert ours.errors(PATH) == pytest.approx(theirs.errors(PATH), rel=0.02)


def test_own_bands_and_hidden_drafts_in_the_folder_are_not_jobs(cli, original, run):
    nnrw.write_bands(nnrw.train(run).predict(0.112), run / "bands.yoda")
    (run / ".draft.yoda").write_text("BEGIN", encoding="utf-8")
    assert np.array_equal(ratios(run), ratios(original))
    assert "bands.yoda holds nnrw's own bands" in cli("info", run).err


def test_windows_line_ends_and_a_byte_order_mark_change_nothing(original, run):
    edit(run / JOB, lambda text: "\ufeff" + text.replace("\n", "\r\n"))
    assert np.array_equal(ratios(run), ratios(original))


def test_a_variation_scaled_by_the_event_count(run, refused):
    edit_objects(run / JOB, lambda items: items[f"/RAW/_EVTCOUNT[{WEIGHT}]"].scaleW(3000))
    refused(JOB, WEIGHT, "scaled by")


def add_huge_event(items, tag):
    items[f"/RAW/_EVTCOUNT{tag}"].set(3000, 1e7, 1e14)
    items[f"/RAW{PATH}{tag}"].fill(2.0, 1e7)


def test_one_huge_weight_in_a_variation_leaves_that_variation_out(cli, original, run):
    edit_objects(run / JOB, lambda items: add_huge_event(items, f"[{WEIGHT}]"))
    outcome = cli("train", run, "-o", run / "model.nnrw")
    assert re.search(f"{WEIGHT}.*left out.*{JOB} has a huge weight", outcome.err)
    value, expected = (
        nnrw.load(run / "model.nnrw").central(0.11),
        nnrw.train(original).central(0.11),
    )
    assert value == pytest.approx(expected, rel=1e-4)


def test_one_huge_weight_in_the_nominal(run, refused):
    edit_objects(run / JOB, lambda items: add_huge_event(items, ""))
    refused(JOB, "huge weight")


def test_too_few_variations(run, refused):
    shutil.rmtree(run)
    nnrw.Toy([(0.12, 1.0)]).write(run, 500)
    refused(str(run), "1 distinct variations")


def test_couplings_from_a_run_with_other_weights(run, refused):
    file = run / "couplings.yaml"
    file.write_text(file.read_text(encoding="utf-8").replace(WEIGHT, "other"), encoding="utf-8")
    refused("'other'", "different runs")


def test_a_curve_that_contradicts_its_parameters(run, refused):
    file = run / "couplings.yaml"
    text = file.read_text(encoding="utf-8").replace("alphas_mz: 0.108", "alphas_mz: 0.128")
    file.write_text(text, encoding="utf-8")
    refused("couplings.yaml", WEIGHT, "is not what")


def test_a_folder_without_couplings_or_jobs(run, refused):
    (run / "couplings.yaml").rename(run / "kept")
    refused("has no couplings.yaml", "nnrw init")
    (run / "kept").rename(run / "couplings.yaml")
    for job in run.glob("*.gz"):
        job.unlink()
    refused("holds no .yoda")


def test_a_file_that_unpacks_past_the_limit(run, refused, monkeypatch):
    monkeypatch.setattr(yoda_file, "MAX_BYTES", 2 * (run / JOB).stat().st_size)
    refused("seed1-001", "larger than the limit")


def test_selection(original):
    assert list(nnrw.read_run(original, ["N_em$"]).tallies) == [PATH]
    with pytest.raises(nnrw.NnrwError, match="no path that matches thrust"):
        nnrw.read_run(original, ["thrust"])
    with pytest.raises(nnrw.NnrwError, match="not a regular expression"):
        nnrw.read_run(original, ["("])


def test_select_as_one_string_and_a_pattern_that_matches_nothing(run):
    assert list(nnrw.read_run(run, "N_em").tallies) == [PATH]
    with pytest.raises(nnrw.NnrwError, match="no path that matches thrust"):
        nnrw.read_run(run, ["N_em", "thrust"])


def test_a_job_in_hdf5_is_not_skipped(run, refused):
    (run / "more.yoda.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    refused("more.yoda.h5", "HDF5")


def test_folders_and_runs_in_memory_are_selected_alike(original):
    whole = nnrw.read_run(original)
    assert len(whole.tallies) > 1
    for runs in original, str(original), whole, (whole, original):
        read = read_runs(runs, iter(["N_em$"]))
        assert [list(run.tallies) for run in read] == [[PATH]] * (1 + isinstance(runs, tuple))
