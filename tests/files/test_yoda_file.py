"""Files that `YodaFile` must refuse before the library sees them."""

import pytest

from nnrw import NnrwError
from nnrw.files.yoda_io.file import YodaFile


@pytest.mark.parametrize("name", ["job.yoda.h5", "job.yoda", "job.yoda.gz"])
def test_hdf5_is_named_whatever_the_file_is_called(tmp_path, name):
    (tmp_path / name).write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(500))
    with pytest.raises(NnrwError, match=f"{name}: .*HDF5.*yodacnv"):
        YodaFile(tmp_path / name)
