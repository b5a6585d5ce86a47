import dataclasses
import re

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


PLAIN = TEXT.replace("format: 1", "format: 2") + (
    "  muR: {parameters: {mu: 2}}\n"
    "parameters:\n  kt: 3\n  mu: {value: 1, transform: log, label: mu_R}\n"
)


def test_plain_parameters_as_people_type_them(file):
    file.write_text(PLAIN, encoding="utf-8")
    couplings = nnrw.read_couplings(file)
    assert couplings.points["muR"] == {"alphas": 0.118, "scale": 1, "kt": 3, "mu": 2}
    assert couplings.variations["muR"].q_acc.tolist() == [1, 1, 1]
    assert (couplings.parameters["mu"].label, couplings.parameters["mu"].trained) == (
        "mu_R",
        (1, 2),
    )
    write_couplings(couplings, file)
    assert nnrw.read_couplings(file).parameters == couplings.parameters


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("parameters:\n", "paramters:\n", "paramters is not a known key"),
        ("{alphas_mz: 0.11,", "{alphas: 0.11,", "variations: 2: alphas is not a known key"),
        ("cmw: true", "cmw: true, fs_as_fact: 2", "shower: fs_as_fact is not a known key"),
        ("{mu: 2}", "{pdf: 2}", "muR moves pdf, which is not listed"),
        ("{mu: 2}", "{mu: 0}", "must be positive"),
        ("{mu: 2}", "{mu: two}", "must be a finite number"),
        ("{parameters: {mu: 2}}", "{scale: 2}", "muR: q_acc is missing"),
        ("kt: 3", "kt: 3,5", "parameters: kt: value must be a finite number, not '3,5'"),
        ("kt: 3", "alphas: 3", "belongs under `nominal`"),
        ("transform: log", "transform: sqrt", "mu: transform can't be 'sqrt'"),
        ("parameters:\n", "setup: {settings: {kt: 4}}\nparameters:\n", "the set-up records 4"),
    ],
)
def test_a_mistake_in_format_2_is_named(file, old, new, cause):
    file.write_text(PLAIN.replace(old, new), encoding="utf-8")
    with pytest.raises(nnrw.NnrwError, match=re.escape(cause)):
        nnrw.read_couplings(file)


def test_format_1_opens_with_keys_of_its_own_and_names_them(file, caplog):
    file.write_text(TEXT.replace("up: {", "up: {pdf: CT18, ") + "author: me\n", encoding="utf-8")
    assert len(nnrw.read_couplings(file).variations) == 2
    assert caplog.messages == [f"{file}: has keys that mean nothing to nnrw: author, pdf"]
