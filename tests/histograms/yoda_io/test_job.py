"""Files of every age and kind give the values that YODA itself plots."""

import gzip
import re

import numpy as np
import pytest

from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.job import read_job
from tests import poisson_shower as shower

pytestmark = pytest.mark.yoda


@pytest.fixture
def file(tmp_path):
    return tmp_path / "job.yoda"


def shower_objects(tag=""):
    n = np.random.default_rng(1).poisson(shower.MEAN, 300)
    return shower.objects(n, shower.weight(n, 1.2), tag)


def read_as_plotted(file, skipped=()):
    """Compare each finalised object with YODA's own points, and return the values by path."""
    import yoda

    job, items = read_job(YodaFile(file), [""], lambda _: True), yoda.read(str(file))
    finalised = {p for p in items if not p.startswith(("/RAW/", "/_")) and "[" not in p}
    assert set(job.skipped) == set(skipped)
    assert set(job.sums) == finalised - set(skipped) != set()
    values = {}
    for path, sums in job.sums.items():
        item = items[path]
        scatter = item if item.type().startswith("Scatter") else item.mkScatter()
        plotted = np.array([point.val(scatter.dim() - 1) for point in scatter.points()])
        values[path] = sums.total[0] / np.where(sums.weight[0] == 0, 1, sums.weight[0])
        assert values[path] == pytest.approx(np.nan_to_num(plotted), rel=3e-4), path
    return values


def test_every_kind_of_object_beside_a_bookkeeping_stream(file):
    import yoda

    yoda.write([*shower_objects(), *shower_objects("[EXTRA__NTrials]")], str(file))
    assert read_as_plotted(file, ["/A/overlapping"])["/A/signed"].min() < 0


def test_a_job_that_filled_nothing_and_has_no_cross_section(file):
    import yoda

    cross_section = yoda.Estimate0D("/_XSEC")
    cross_section.setVal(np.nan)
    items = [cross_section, yoda.Counter("/RAW/_EVTCOUNT")]
    for kind in yoda.Histo1D, yoda.Profile1D:
        path = f"/A/{kind.__name__}"
        raw = kind(shower.EDGES, f"/RAW{path}")
        items += [raw, raw.mkEstimate(path, "stats")]
    yoda.write(items, str(file))
    assert not np.any(list(read_as_plotted(file).values()))


@pytest.mark.parametrize("oldest", [False, True])
def test_yoda_1_histograms_and_scatters(file, oldest):
    """Rivet 3 scales the histograms themselves, and divides them into scatters."""
    import yoda

    items = {item.path(): item for item in shower_objects()}
    raw, cross_section = items["/RAW/A/signed"], items["/_XSEC"].mkScatter("/_XSEC")
    scaled, ratio = raw.clone(), yoda.Scatter2D("/A/ratio")
    scaled.setPath("/A/signed")
    scaled.scaleW(0.02)
    for x, value in enumerate([0.5, np.nan, 2.0]):
        ratio.addPoint(float(x), value, 0.5, 0.1)
    ratio.point(0).setYErrs(0.1, 0.3)
    yoda.writeYODA1([raw, scaled, ratio, cross_section, items["/RAW/_EVTCOUNT"]], str(file))
    text = file.read_text(encoding="utf-8")
    assert "YODA_HISTO1D_V2" in text
    if oldest:  # no version, and annotations that are not YAML
        text = re.sub(r"^(\w+): ?", r"\1=", re.sub(r"_V2|---\n", "", text), flags=re.MULTILINE)
        file.write_text(text, encoding="utf-8")
    values = read_as_plotted(file)
    assert values["/A/signed"].min() < 0
    assert values["/A/ratio"].tolist() == [0.5, 0, 2]


@pytest.mark.rivet
@pytest.mark.parametrize(
    ("analysis", "kind"),
    [
        ("ALEPH_2004_I636645", "BINNEDESTIMATE<S,D>"),
        ("ALEPH_1991_I319520", "BINNEDESTIMATE<I>"),
        ("ALEPH_2001_I558327", "ESTIMATE2D"),
        ("ATLAS_2015_I1377585", "BINNEDESTIMATE<S,S,D>"),
        ("ATLAS_2016_I1475477", "ESTIMATE0D"),
    ],
)
def test_experiments_tables_as_rivet_ships_them(file, analysis, kind):
    import rivet

    with gzip.open(rivet.findAnalysisRefFile(f"{analysis}.yoda.gz")) as reference:
        file.write_bytes(reference.read().replace(b"/REF/", b"/"))
    assert kind.encode() in file.read_bytes()
    read_as_plotted(file)
