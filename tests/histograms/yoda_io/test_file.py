"""Files that `YodaFile` must refuse before the library sees them."""

import gzip
import subprocess
import sys

import pytest

from nnrw import NnrwError, describe, read_run
from nnrw.histograms.yoda_io.file import YodaFile
from tests import poisson_shower as shower


@pytest.mark.parametrize("name", ["job.yoda.h5", "job.yoda", "job.yoda.gz"])
def test_hdf5_is_named_whatever_the_file_is_called(tmp_path, name):
    (tmp_path / name).write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(500))
    for read in YodaFile, describe:
        with pytest.raises(NnrwError, match=f"{name}: .*HDF5.*yodacnv"):
            read(tmp_path / name)


def test_info_does_not_call_a_job_a_damaged_model(tmp_path):
    (tmp_path / "job.yoda").write_text("BEGIN YODA_COUNTER_V3 /A/n\n", encoding="utf-8")
    with pytest.raises(NnrwError, match="is a YODA file; give its run folder"):
        describe(tmp_path / "job.yoda")


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [
        ("file.MAX_OBJECTS", 20, "20 objects"),
        ("file.MAX_PARSED_BINS", 30, "limit for one histogram"),
        ("file.MAX_PARSED_BYTES", 2000, "limit for one histogram"),
        ("job.MAX_VALUES", 100, "--select"),
    ],
)
@pytest.mark.yoda
def test_each_limit_is_refused_by_name(tmp_path, monkeypatch, limit, value, words):
    shower.write_run(tmp_path, (50,))
    monkeypatch.setattr(f"nnrw.histograms.yoda_io.{limit}", value)
    with pytest.raises(NnrwError, match=f"job0.yoda: .*{words}"):
        read_run(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_a_small_file_that_unpacks_to_2_gb_is_refused_within_2_gb(tmp_path):
    (tmp_path / "bomb.yoda.gz").write_bytes(gzip.compress(b"\n" * (1 << 24)) * 128)
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30));"
        f"from {YodaFile.__module__} import YodaFile; YodaFile({str(tmp_path / 'bomb.yoda.gz')!r})"
    )
    outcome = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "larger than the limit of 1 GB" in outcome.stderr
