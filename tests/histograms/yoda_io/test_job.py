import numpy as np
import pytest

from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.job import read_job

pytestmark = pytest.mark.yoda


@pytest.mark.samples
@pytest.mark.parametrize(
    "name",
    [
        "sherpa3_minbias.yoda.gz",
        "sherpa3_ci_LO_Z.yoda.gz",
        "herwig_lep_nlo.yoda",
        "geneva_py8_scan_run0000.yoda.gz",
        "contur_herwig_runpoint.yoda.gz",
    ],
)
def test_other_peoples_files_give_the_values_that_yoda_plots(samples, name):
    import yoda

    path = samples / "yoda_in_the_wild" / name
    job = read_job(YodaFile(path), [""], lambda _: True)
    items = yoda.read(str(path))
    finalised = {p for p in items if not p.startswith(("/RAW/", "/_", "/TMP/")) and "[" not in p}
    assert finalised <= {*job.sums, *job.skipped}
    assert len(job.sums) > 0.7 * len(finalised)
    for path, sums in job.sums.items():
        item = items[path]
        scatter = item if item.type().startswith("Scatter") else item.mkScatter()
        plotted = np.array([point.val(scatter.dim() - 1) for point in scatter.points()])
        weight = np.where(sums.weight[0] == 0, 1, sums.weight[0])
        assert sums.total[0] / weight == pytest.approx(np.nan_to_num(plotted), rel=3e-4), path
