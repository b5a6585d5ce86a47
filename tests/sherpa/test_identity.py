import pytest

from nnrw import NnrwError
from nnrw.sherpa.identity import IDENTITY_NAME, recorded_identity


def test_a_damaged_identity_is_named(tmp_path):
    (tmp_path / IDENTITY_NAME).write_text('{"card": ["thrust"]}', encoding="utf-8")
    with pytest.raises(NnrwError, match=f"{IDENTITY_NAME}: an entry must be one value"):
        recorded_identity(tmp_path)
