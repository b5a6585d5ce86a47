"""A k-factor model file whose parts don't fit together is refused."""

from dataclasses import replace

import numpy as np
import pytest

from nnrw import NnrwError, kfactor
from nnrw.base.model_file import read_model_file, write_model_file
from nnrw.kfactor.model import KIND

MUTATIONS = {
    "first item": lambda a: a[:1],
    "one shorter": lambda a: a[:-1],
    "doubled": lambda a: np.concatenate([a, a]),
    "last axis shorter": lambda a: a[..., :-1],
    "last axis doubled": lambda a: np.concatenate([a, a], axis=-1),
    "axis in front": lambda a: a[None],
    "axis behind": lambda a: a[..., None],
    "flat": np.ravel,
    "transposed": np.transpose,
    "scalar": lambda a: a.flat[0],
    "empty": lambda a: a[:0],
    "text": lambda a: a.astype(str),
    "complex": lambda a: a + 0j,
    "NaN": lambda a: a * np.nan,
}


@pytest.fixture(scope="module", params=["default", "paper"])
def parts(request, tmp_path_factory):
    table = kfactor.read_kfactors(kfactor.EXAMPLE, ["pt", "y"])
    table = replace(table, covariance=np.diag(table.dk**2))
    path = tmp_path_factory.mktemp("stored") / "k.nnrw"
    kfactor.train(table, recipe=request.param, replicas=4, epochs=2).save(path)
    return read_model_file(path, {KIND: lambda *parts: parts})


def loads(path, header, arrays):
    write_model_file(path, KIND, header, arrays)
    try:
        kfactor.load(path)
    except NnrwError as error:
        message = str(error)
    else:
        return True
    assert message.startswith(f"{path}: is damaged")
    return False


def test_every_mutated_array_is_refused(parts, tmp_path):
    header, arrays = parts
    assert loads(tmp_path / "k.nnrw", header, arrays)
    passed = [
        (name, change)
        for name, array in arrays.items()
        for change, mutate in MUTATIONS.items()
        if not np.array_equal(mutate(array), array) or change == "complex"
        if loads(tmp_path / "k.nnrw", header, {**arrays, name: mutate(array)})
    ]
    for name in arrays.keys() - {"covariance"}:
        if loads(tmp_path / "k.nnrw", header, {n: a for n, a in arrays.items() if n != name}):
            passed.append((name, "missing"))
    assert not passed


@pytest.mark.parametrize(
    "change",
    [
        {"inputs": ["pt"]},
        {"log": ["mass"]},
        {"activation": "step"},
        {"recipe": "other"},
        {"band_factor": 0},
        {"output_scaling": {"centre": 1, "spread": 0, "positive": True}},
        {"output_scaling": {"centre": -1, "spread": 1, "positive": True}},
        {"effective_parameters": float("nan")},
    ],
)
def test_a_header_that_does_not_fit_is_refused(parts, tmp_path, change):
    assert not loads(tmp_path / "k.nnrw", parts[0] | change, parts[1])
