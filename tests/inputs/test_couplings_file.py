import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnrw
from nnrw.inputs.couplings import Variation
from nnrw.inputs.couplings_file import couplings_to_mapping, write_couplings

TEXT = """\
format: 1
generator: by hand
mu2: [1, 1e1, 1E+2]
shower: {loops: 2, cmw: true, scale_scheme: 1, cutoff_mu2: 1, reweight_cutoff: 0, mz: 91.1876,
  quark_masses: [1.42, 4.92, 172.5]}
nominal: {alphas_mz: 0.118, scale: 1, coupling: [0.5, 0.3, 0.2]}
variations:
  up: {q_acc: [1.2, 1.1, 1e-3]}
  2: {alphas_mz: 0.11, scale: 1, q_acc: [0.8, 0.9, 0.95]}
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "couplings.yaml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_type_it(file, encoding):
    file.write_text(TEXT, encoding=encoding, newline="\r\n")
    couplings = nnrw.read_couplings(file)
    assert couplings.mu2.tolist() == [1, 10, 100]
    assert couplings.variations["up"].q_acc.tolist() == [1.2, 1.1, 0.001]
    assert couplings.variations["2"].alphas_mz == 0.11


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1.2, 1.1, 1e-3", "1.2, 1.1", "up: q_acc has 2 values, and mu2 has 3"),
        ("1e-3", "-0.5", "up: q_acc: value 3 must be a positive number, not -0.5"),
        ("1e-3", ".nan", "value 3 must be a positive number, not nan"),
        ("1e-3", "nan", "value 3 must be a finite number, not 'nan'"),
        ("  2:", "  up:", "'up' is repeated on line 9"),
        ("format: 1", "format: 3", "upgrade nnrw"),
        ("1e1", "1e3", "increasing"),
        ("loops: 2, ", "", "shower: loops is missing"),
        ("cmw: true", "cmw: 2", "true or false"),
        ("scale: 1, coupling", "scale: 0, coupling", "nominal: scale must be a positive number"),
        ("by hand", "!!python/object/apply:print [executed]", "not valid YAML"),
        (TEXT, "", "key: value"),
    ],
)
def test_a_mistake_is_named(file, capsys, old, new, cause):
    file.write_text(TEXT.replace(old, new), encoding="utf-8")
    with pytest.raises(nnrw.NnrwError) as error:
        nnrw.read_couplings(file)
    assert str(error.value).startswith(str(file))
    assert cause in str(error.value)
    assert not capsys.readouterr().out


curves = st.lists(st.floats(1e-30, 1e30), min_size=60, max_size=60).map(np.array)
names = st.text() | st.sampled_from(["1e3", "0.50", "yes", "null", "a: b #c"])


@given(variations=st.dictionaries(names, curves.map(Variation), max_size=3))
def test_round_trip(tmp_path_factory, variations):
    file = tmp_path_factory.mktemp("couplings") / "couplings.yaml"
    couplings = dataclasses.replace(nnrw.Toy(()).couplings(), variations=variations)
    write_couplings(couplings, file)
    assert couplings_to_mapping(nnrw.read_couplings(file)) == couplings_to_mapping(couplings)
