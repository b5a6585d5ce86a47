"""Every ordinary kind of YODA object, from a run folder to bands, against an exact answer."""

import numpy as np
import pytest

import nnrw
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.objects import binning_of, values_of
from nnrw.model.bins import Status
from tests import poisson_shower as shower

pytestmark = pytest.mark.yoda
Q = 1.17


@pytest.fixture(scope="module", params=[(6000,), (4000, 40, 2000), (600,) * 10], ids=str)
def folder(request, tmp_path_factory):
    return shower.write_run(tmp_path_factory.mktemp("poisson"), request.param)


@pytest.fixture(scope="module")
def model(folder):
    return nnrw.train(folder)


@pytest.mark.parametrize(
    ("path", "emissions"),
    [
        ("/A/xsec", [0, 1, 2]),
        ("/A/counts", [0, 1, 2]),
        ("/A/signed", [0, 1, 2]),
        ("/A/no_twin", [0, 1, 2]),
        ("/A/scatter", [0, 1, 2]),
        ("/A/masked", [0, 2]),
        ("/A:MODE=X/integers", [0, 1, 2]),
        ("/A/strings", [0]),
        ("/A/plane", [0, 1, 0, 1]),
        ("/A/counter", [0]),
    ],
)
def test_a_bin_of_n_emissions_has_the_exact_ratio(model, path, emissions):
    ratio = model.predict(q_acc=shower.flat(Q))[path].ratio
    assert ratio[: len(emissions)] == pytest.approx(shower.weight(np.array(emissions), Q), rel=1e-3)


def test_a_profile_follows_the_mean_number_of_emissions(model):
    bands = model.predict(q_acc=shower.flat(Q))["/A/profile"]
    assert np.all(np.abs(bands.value - Q * shower.MEAN) < 3 * bands.total_error)
    assert np.all(bands.total_error < 0.06)


def test_only_a_normalised_histogram_is_kept_normalised(model):
    bands = model.predict(q_acc=shower.flat(Q))
    widths = np.diff([*shower.EDGES, 40.5])
    assert bands["/A/unit"].replicas @ widths == pytest.approx(1, abs=1e-6)
    assert not model.bins.of("/A/xsec").area.any()


def test_plain_counts_add_up_and_scaled_histograms_average(folder, model):
    events = nnrw.read_run(folder).events.entries
    counts, xsec = model.bins.of("/A/counts"), model.bins.of("/A/xsec")
    assert counts.nominal[:3] == pytest.approx(counts.entries[:3], rel=1e-6)
    assert xsec.nominal[:3] == pytest.approx(5 * xsec.entries[:3] / events, rel=1e-6)
    assert xsec.stats[:3] == pytest.approx(5 * np.sqrt(xsec.entries[:3]) / events, rel=1e-6)


def test_odd_bins_and_objects_are_reported(model):
    assert np.all(model.bins.of("/A/empty").status == Status.EMPTY)
    assert model.bins.of("/A/signed").status.tolist() == [0, Status.NEGATIVE, 0, 0]
    assert "/A/empty at 50 to 60" in " ".join(model.bins.report())
    assert model.provenance["skipped"] == {"/A/overlapping": "its points overlap"}


@pytest.mark.parametrize("name", ["bands.yoda", "bands.yoda.gz"])
def test_bands_come_back_through_yoda_with_the_same_bins(model, tmp_path, name):
    import yoda

    model.save(tmp_path / "model.nnrw")
    bands = nnrw.load(tmp_path / "model.nnrw").predict(q_acc=shower.flat(Q))
    nnrw.write_bands(bands, tmp_path / name)
    written = yoda.read(str(tmp_path / name))
    for observable in model.bins.observables:
        item, expected = written[observable.path], bands[observable.path]
        assert binning_of(item) == observable.binning
        value, error = values_of(item, observable.binning)
        assert value == pytest.approx(expected.value, rel=1e-14)
        assert error == pytest.approx(expected.total_error, rel=1e-12)
    assert written["/A/unit"].sources() == ["nnrw", "stats"]
    assert written["/A/unit"].annotation("ErrorBand") == 1


def test_a_nan_bin_spoils_neither_neighbours_nor_edges(tmp_path):
    import yoda

    clean = nnrw.train(shower.write_run(tmp_path / "run"), select="xsec")
    file = tmp_path / "run" / "job0.yoda"
    text = file.read_text(encoding="utf-8")
    start = text.index("numEntries\n", text.index("BEGIN YODA_HISTO1D_V3 /RAW/A/xsec[down1]"))
    rows = text[start:].split("\n")
    rows[3] = "\t".join(["nan"] * 4 + rows[3].split()[4:])
    file.write_text(text[:start] + "\n".join(rows), encoding="utf-8")
    spoilt = nnrw.train(tmp_path / "run", select="xsec")
    assert spoilt.bins.status.tolist() == [0, Status.NAN, 0, 0]
    bands = spoilt.predict(q_acc=shower.flat(Q))
    expected = clean.predict(q_acc=shower.flat(Q)).value
    assert bands.value == pytest.approx(np.where([0, 1, 0, 0], np.nan, expected), nan_ok=True)
    nnrw.write_bands(bands, tmp_path / "bands.yoda")
    assert yoda.read(str(tmp_path / "bands.yoda"))["/A/xsec"].xEdges().tolist() == shower.EDGES


def test_titles_survive_whatever_they_hold(tmp_path):
    import yaml

    model = nnrw.train(shower.write_run(tmp_path / "run", (300,)), select="unit")
    title = 'a: "b" $\\alpha$ #1 é\n---'
    model.bins.observables[0].annotations["Title"] = title
    nnrw.write_bands(model.predict(), tmp_path / "bands.yoda")
    (item,) = YodaFile(tmp_path / "bands.yoda").objects(["/A/unit"])
    meta = item.serializeMeta(True, False)
    assert yaml.safe_load(meta[meta.index("Title") + 1]) == title
