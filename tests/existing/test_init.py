import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

import nnrw
from nnrw.existing.generators import GENERATORS
from nnrw.inputs.couplings_file import read_couplings

PYTHIA = ["", "AUX_fsr.murfac=0.5", "AUX_fsr.murfac=2.0", "AUX_isr.murfac=2.0", "AUX_lo: #1"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def job(name, weights=("",), count=1):
    paths = [f"/A/n[{weight}]" if weight else "/A/n" for weight in weights]
    block = "BEGIN YODA_COUNTER_V3 {0}\nPath: {0}\n---\n{1} {1} {1}\nEND YODA_COUNTER_V3\n\n"
    return write(name, "".join(block.format(path, count) for path in paths))


def settings(generator, changes=()):
    usual = {q.key: q.default for q in GENERATORS[generator].questions.values()}
    return write("s.yaml", yaml.safe_dump({"generator": generator, **usual, **dict(changes)}))


@pytest.fixture
def init(cli):
    def run(files, generator, changes=(), output="run"):
        return cli("init", *files, "--settings", settings(generator, changes), "-o", output)

    return run


def points(folder="run"):
    run = read_couplings(Path(folder, "couplings.yaml"))
    return {name: (v.alphas_mz, v.scale) for name, v in run.variations.items()}


def test_it_asks_for_the_settings_and_takes_its_own_lines_back(cli):
    job("a.yoda", PYTHIA)
    asked = cli("init", "a.yoda", "-o", "run")
    assert asked.status == 1
    assert "UncertaintyBands:FSRpTmin2Fac: 4.0" in asked.err
    assert not Path("run").exists()
    write("s.yaml", asked.err.partition("\n\n")[2])
    done = cli("init", "a.yoda", "-o", "run", "--settings", "s.yaml")
    assert re.search(r"murfac=0.5 .* mu\^2 x 0.25 \(mu x 0.5\)", done.out)
    assert re.search(r"AUX_lo: #1 +skipped: not understood", done.out)
    assert points() == {PYTHIA[1]: (0.1365, 0.25), PYTHIA[2]: (0.1365, 4.0)}
    run = read_couplings("run/couplings.yaml")
    assert np.array_equal(run.variations[PYTHIA[1]].q_acc == 1, run.mu2 <= 4 * 0.5**2)
    assert (run.shower.running, run.shower.max_change) == ("scale-only", 0.2)


@pytest.mark.parametrize("key", ["REWEIGHT_SCALE_CUTOFF", "ORDER_ALPHAS", "alphas_variations"])
def test_no_setting_is_guessed(init, key):
    outcome = init([job("a.yoda", ["", "MUR=2__MUF=1__LHAPDF=-1"])], "sherpa3", {key: None})
    assert outcome.status == 1
    assert f"\n\n{key}: " in outcome.err


def test_labels_a_bracketed_nominal_and_two_names_for_one_variation(init):
    names = ["central", "up", "scale up", "a = 0.12", "nothing", "junk"]
    variations = {
        "up": {"mu_factor": 2},
        "scale up": {"scale": 4},
        "a = 0.12": {"alphas_mz": 0.12},
        "nothing": {"scale": 1},
        "junk": "skip",
    }
    job("a.yoda", names)
    assert "set `nominal:`" in init(["a.yoda"], "other", {"variations": variations}).err
    outcome = init(["a.yoda"], "other", {"nominal": "central", "variations": variations})
    assert points() == {"up": (0.118, 4.0), "a = 0.12": (0.12, 1.0)}
    assert read_couplings("run/couplings.yaml").nominal_weight == "central"
    assert re.search("scale up +skipped: the same as up", outcome.out)


def test_pythias_factor_multiplies_the_nominals_and_sherpas_replaces_it(init):
    init([job("p.yoda", PYTHIA)], "pythia8", {"TimeShower:renormMultFac": 2}, "p")
    assert points("p")[PYTHIA[2]] == (0.1365, 8.0)
    name = "MUR=2__MUF=1__LHAPDF=-1"
    init([job("s.yoda", ["", name])], "sherpa3", {"SCALE_FACTOR": 2}, "s")
    assert points("s")[name] == (0.118, 4.0)


def test_sherpa_names_that_may_hide_an_alphas_variation_are_not_trusted(init):
    job("a.yoda", ["", "MUR=2__MUF=1__LHAPDF=-1"])
    outcome = init(["a.yoda"], "sherpa3", {"alphas_variations": True})
    assert outcome.status == 1
    assert "left alphaS(mZ) out of the name" in outcome.err


SHERPA2 = ["", "MUR0.5_MUF1_PDF7_PSMUR0.5_PSMUF1", "MUR1_MUF1_PDF7", "MUR1_MUF1_PDF8", "NTrials"]


def test_with_hadron_beams_other_pdf_sets_are_left_out(init):
    changes = {"CSS_REWEIGHT": 1, "lepton_beams": False}
    assert "varies the PDFs too" in init([job("a.yoda", SHERPA2)], "sherpa2", changes).out
    assert points() == {SHERPA2[1]: (0.118, 0.25)}
    changes["CSS_REWEIGHT_SCALE_CUTOFF"] = 0
    assert "CSS_ALPHAS_FREEZE_MODE 0" in init(["a.yoda"], "sherpa2", changes).err
    assert "CSS_REWEIGHT 0" in init(["a.yoda"], "sherpa2").err


@pytest.mark.sherpa
@pytest.mark.lhapdf
@pytest.mark.usefixtures("nnpdf")
def test_with_lepton_beams_a_pdf_set_is_an_alphas_curve(init):
    name, absent = "MUR=1__MUF=1__LHAPDF=316200", "MUR=1__MUF=1__LHAPDF=5"
    outcome = init([job("a.yoda", ["", name, absent])], "sherpa3", {"ORDER_ALPHAS": 0})
    assert "skipped: 5: LHAPDF can't load" in outcome.out
    run = read_couplings("run/couplings.yaml")
    expected = nnrw.Toy().couplings()
    ours = np.interp(1e3, run.mu2 / 1.5692**2, run.variations[name].q_acc * run.coupling)
    assert ours == pytest.approx(np.interp(1e3, expected.mu2, expected.coupling), rel=1e-3)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"TimeShower:pTmn": 1}, "did you mean TimeShower:pTmin?"),
        ({"TimeShower:alphaSvalue": 118}, "alphaS(mZ) must be between"),
        ({"TimeShower:alphaSvalue": "0,13"}, "with a decimal point, not '0,13'"),
        ({"TimeShower:alphaSorder": 0}, "must be one of (1, 2, 3)"),
        ({"TimeShower:alphaSuseCMW": "maybe"}, "true or false"),
        ({"energy": 0.5}, "well above the cutoff"),
        ({"generator": "herwig"}, "one of sherpa3, sherpa2, pythia8, other"),
        ({"variations": {"absent": {"scale": 2}}}, "no varied weight 'absent'"),
        ({"variations": {PYTHIA[4]: {"scale": 4, "mu_factor": 2}}}, "should be like"),
        ({"variations": {PYTHIA[4]: 2}}, "should be like"),
        ({"variations": {PYTHIA[4]: {"mu": 2}}}, "#1: mu is not a known key"),
        ({"variations": {PYTHIA[4]: {"scale": 0}}}, "#1: scale must be a positive number, not 0"),
        ({"variations": {PYTHIA[4]: {"scale": None}}}, "#1: scale must be a finite number"),
        ({"variations": {PYTHIA[4]: {"alphas_mz": 118}}}, "#1: alphaS(mZ) must be between"),
        ({"variations": {PYTHIA[4]: {"mu_factor": 1e200}}}, "#1: scale factor must be between"),
        ({"variations": ["up"]}, "variations must hold `key: value` lines"),
        ({"TimeShower:pTmin": True}, "TimeShower:pTmin must be a finite number, not True"),
        ({"TimeShower:pTmin": 10**400}, "TimeShower:pTmin"),
        ({"UncertaintyBands:FSRpTmin2Fac": -1}, "FSRpTmin2Fac must be 0 or a positive number"),
    ],
)
def test_wrong_settings(init, changes, cause):
    outcome = init([job("a.yoda", PYTHIA)], "pythia8", changes)
    assert outcome.status == 1
    assert "s.yaml" in outcome.err
    assert cause in outcome.err
    assert not Path("run").exists()


def test_settings_may_quote_numbers_and_spell_a_switch_as_a_number(init):
    changes = {"TimeShower:alphaSvalue": "0.13", "TimeShower:alphaSuseCMW": 1}
    changes["variations"] = {PYTHIA[4]: {"mu_factor": "3"}}
    assert init([job("a.yoda", PYTHIA)], "pythia8", changes).status == 0
    assert points()[PYTHIA[4]] == (0.13, 9.0)
    assert read_couplings("run/couplings.yaml").shower.cmw is True


def test_a_job_that_is_cut_short_or_lacks_a_weight(init):
    job("a.yoda", PYTHIA)
    write("b.yoda", Path("a.yoda").read_text(encoding="utf-8")[:-30])
    assert "b.yoda: is cut short" in init(["."], "pythia8").err
    job("b.yoda", PYTHIA[:2])
    assert f"b.yoda: lacks the weight {PYTHIA[2]!r}" in init(["."], "pythia8").err
    assert not Path("run").exists()


def test_jobs_with_one_name_are_all_kept_and_a_second_call_corrects_the_first(init):
    files = [job(f"{n}/Rivet.yoda", PYTHIA, n) for n in (1, 2)]
    assert init([*files, files[0]], "pythia8").status == 0
    assert init(["."], "pythia8", {"TimeShower:alphaSvalue": 0.13}).status == 0
    assert read_couplings("run/couplings.yaml").alphas_mz == 0.13
    copies = sorted(Path("run").glob("*.yoda"))
    assert [path.read_bytes() for path in copies] == [Path(name).read_bytes() for name in files]


def test_in_place_and_never_over_other_data(init):
    job("mine/a.yoda", PYTHIA)
    assert init(["mine"], "pythia8", output="mine").status == 0
    assert {path.name for path in Path("mine").iterdir()} == {"a.yoda", "couplings.yaml"}
    other = job("a.yoda", PYTHIA, 2)
    assert "already holds a.yoda" in init([other], "pythia8", output="mine").err
    dump = Path("mine/couplings.yaml").read_text(encoding="utf-8").replace(" (nnrw init)", "")
    write("mine/couplings.yaml", dump)
    assert "is kept" in init(["mine"], "pythia8", output="mine").err


def test_one_file_per_variation(init):
    files = [job(f"{name}.yoda") for name in ("mid1", "mid2", "up", "low")]
    assert "runs:" in init(files, "sherpa3").err
    runs = {"mid*.yoda": {}, "up.yoda": {"mu_factor": 2}}
    assert "no entries match low.yoda" in init(files, "sherpa3", {"runs": runs}).err
    init(files, "sherpa3", {"runs": {**runs, "low.yoda": {"alphas_mz": 0.11}}})
    made = sorted(str(path) for path in Path("run").rglob("*.yoda"))
    assert made == [
        "run/a0.118_s4.0/up.yoda",
        "run/a0.11_s1.0/low.yoda",
        "run/nominal/mid1.yoda",
        "run/nominal/mid2.yoda",
    ]
    assert read_couplings("run/nominal/couplings.yaml").shower.reweight_cutoff == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("StringZ:aLund 0.7", "the scan varies stringz:alund"),
        ("StringZ:aLund 0,6", "1/params.dat: line 2"),
        ("", "in whether it sets stringz:alund"),
    ],
)
def test_a_scan_over_anything_else_is_refused(init, line, cause):
    for number, last in enumerate(["StringZ:aLund 0.6", line]):
        job(f"scan/{number}/out.yoda")
        write(f"scan/{number}/params.dat", f"TimeShower:alphaSvalue 0.1{number + 2}\n{last}\n")
    assert cause in init(["scan"], "pythia8").err


def test_weighted_files_are_jobs_only_while_their_parameters_agree(init):
    for number, value in enumerate((0.13, 0.13, 0.14)):
        job(f"{number}/out.yoda", PYTHIA, number)
        write(f"{number}/params.dat", f"TimeShower:alphaSvalue {value}\n")
    assert (
        "2 variation(s) in 2 job(s)" in init("01", "pythia8", {"TimeShower:alphaSvalue": 0.13}).out
    )
    assert "2 separate runs" in init("012", "pythia8", output="scan").out


def test_a_scan_may_not_contradict_the_settings(init):
    for number in range(2):
        job(f"scan/{number}/out.yoda")
        text = f"TimeShower:alphaSvalue 0.1{number + 2}\nTimeShower:pTmin 0.8\n"
        write(f"scan/{number}/params.dat", text)
    assert "TimeShower:pTmin" in init(["scan"], "pythia8").err
    assert init(["scan"], "pythia8", {"TimeShower:pTmin": 0.8}).status == 0


@pytest.mark.yoda
def test_a_random_scan_trains_and_meets_a_separate_run(init):
    rng = np.random.default_rng(3)
    for number, (a, mu) in enumerate(rng.uniform([0.108, 0.7], [0.126, 1.5], (12, 2))):
        folder = Path(f"scan/{number:04}")
        write(folder / "params.dat", f"# point {number}\nasmz {a}\nkR\t{mu}\nother = 1\n")
        nnrw.Toy((), a, mu**2).write(folder / "toy", 30_000, seed=number, files=1)
        next(folder.glob("toy/*.gz")).rename(folder / "out.yoda.gz")
    changes = {"parameters": {"asmz": "alphas_mz", "kR": "mu_factor"}, "cutoff_mu2": 0.5}
    assert init(["scan"], "other", changes).status == 0
    bands = nnrw.train(["run"]).predict(0.112, 1.3)["/NNRW_TOY/N_em"]
    truth = nnrw.Toy((), 0.112, 1.3).run(200_000, seed=99).tallies["/NNRW_TOY/N_em"]
    variance = bands.total_error**2 + truth.error[0] ** 2
    assert np.mean((bands.value - truth.value[0]) ** 2 / variance) < 2.5
    assert np.mean((bands.bins.nominal - truth.value[0]) ** 2 / variance) > 10


def recorded_setup(folder="run"):
    setup = read_couplings(Path(folder, "couplings.yaml")).setup
    return setup.generator, setup.energy, setup.level


def test_the_stated_setup_is_recorded(init):
    job("a.yoda", PYTHIA)
    assert (
        "133 GeV, hadron level"
        in init(["a.yoda"], "pythia8", {"energy": 133, "level": "hadron"}).out
    )
    assert recorded_setup() == ("Pythia 8", 133, "hadron")
    init(["a.yoda"], "pythia8", {"energy": 1000, "lepton_beams": False})
    assert recorded_setup() == ("Pythia 8", None, None)
    assert "level must be parton or hadron" in init(["a.yoda"], "pythia8", {"level": "jet"}).err


def with_beams(name, momentum):
    import yoda

    beams = yoda.BinnedEstimate1D(["BEAM1(-11)", "BEAM2(11)"], "/TMP/_BEAMPZ")
    for index, sign in (1, 1), (2, -1):
        beams.bin(index).setVal(sign * momentum)
    yoda.write([beams], "beams.yoda")
    return write(name, Path(job(name, PYTHIA)).read_text() + Path("beams.yoda").read_text())


@pytest.mark.yoda
def test_rivets_beams_give_the_energy_and_must_agree(init):
    init([with_beams("a.yoda", 66.5)], "pythia8")
    assert recorded_setup() == ("Pythia 8", 133, None)
    outcome = init(["a.yoda", with_beams("b.yoda", 45.6)], "pythia8", output="both")
    assert re.search("b.yoda: .*energy is 91.2 GeV, not 133 GeV", outcome.err)


def test_an_hdf5_file_is_not_passed_over(init):
    job("jobs/a.yoda", PYTHIA)
    Path("jobs/b.yoda.h5").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(100))
    assert re.search(r"b.yoda.h5: .*HDF5", init(["jobs"], "pythia8").err)


def test_one_path_is_not_its_letters():
    plan = nnrw.existing.init_run(job("a.yoda", PYTHIA), "run", settings("pythia8"))
    assert plan.folders[""].files == [Path("a.yoda")]


def test_another_command_that_came_first_is_noticed(init, monkeypatch):
    copy = shutil.copyfile

    def overtaken(source, destination):
        monkeypatch.setattr(shutil, "copyfile", copy)
        nnrw.existing.init_run(job("b.yoda", PYTHIA), "run", "s.yaml")
        copy(source, destination)

    monkeypatch.setattr(shutil, "copyfile", overtaken)
    assert "already holds b.yoda" in init([job("a.yoda", PYTHIA)], "pythia8").err
    assert not Path("run/a.yoda").exists()
