"""A model file whose arrays don't fit its header, or each other, is refused when it is opened."""

from pathlib import Path

import numpy as np
import pytest

from nnrw import Toy, train
from nnrw.base.model_file import read_model_file, write_model_file
from nnrw.model.model import Model
from nnrw.model.storage import KIND

STORED = Path(__file__).parents[1] / "stored" / "format1"
MAY_BE_NAN = {"stats", "entries", "noise"}
SIGNED = ("nominal", "entries", "noise", "frequencies", "phases", "centres", "weights", "biases")
SIGNED += ("run_ratios",)


def contents(recipe, folder=STORED):
    return read_model_file(folder / f"{recipe}.nnrw", {KIND: lambda *parts: parts})


def with_first(array, value):
    changed = array.copy()
    changed.flat[0] = value
    return changed


def mutations(name, array):
    yield from (array[None], array[..., None], array.reshape(-1), array.reshape(-1, 1), array.T)
    yield np.asarray(array.flat[0])
    for axis, length in enumerate(array.shape):
        for kept in 0, 1, length - 1, length + 1:
            yield array.take(np.arange(kept) % length, axis)
    for dtype in complex, "U3", *((int, bool) if array.dtype.kind == "f" else (float,)):
        yield np.zeros(array.shape, dtype)
    if array.dtype.kind == "f" and name not in MAY_BE_NAN:
        yield from (with_first(array, np.nan), with_first(array, np.inf))
    if array.dtype != bool and not name.startswith(SIGNED):
        yield with_first(array, -1)
    if name in ("status", "replicas", "averaging", "sampling"):
        yield from (with_first(array, 7), with_first(array, array.flat[0] + 2))


@pytest.mark.parametrize(("recipe", "folder"), [("default", "format2"), ("paper", "format1")])
def test_every_array_is_checked(recipe, folder):
    header, arrays = contents(recipe, STORED.with_name(folder))
    Model.from_stored(header, arrays)
    for name, array in arrays.items():
        with pytest.raises(ValueError, match=r"^it"):
            Model.from_stored(header, {key: arrays[key] for key in arrays if key != name})
        for changed in mutations(name, array):
            if changed.dtype != array.dtype or not np.array_equal(changed, array):
                with pytest.raises(ValueError, match=r"^it"):
                    Model.from_stored(header, {**arrays, name: changed})


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_the_arrays_must_fit_the_header(recipe):
    header, arrays = contents(recipe)
    for observables in header["observables"][:-1], header["observables"] * 2:
        with pytest.raises(ValueError, match="'nominal' has the shape"):
            Model.from_stored({**header, "observables": observables}, arrays)


def test_the_ratios_of_separate_runs_are_checked(tmp_path):
    runs = [Toy((), alphas).run(1000, seed) for seed, alphas in enumerate([0.118, 0.11, 0.124])]
    train(runs).save(tmp_path / "separate.nnrw")
    header, arrays = contents("separate", tmp_path)
    assert Model.from_stored(header, arrays).run_ratios.shape == (2, 21, 16)
    for changed in mutations("run_ratios", arrays["run_ratios"]):
        with pytest.raises(ValueError, match="'run_ratios'"):
            Model.from_stored(header, {**arrays, "run_ratios": changed})


def test_a_model_that_would_give_no_band_is_refused(cli, tmp_path):
    header, arrays = contents("default")
    arrays["weights"], arrays["noise"] = arrays["weights"][:, :2], arrays["noise"][:, :1]
    write_model_file(tmp_path / "m.nnrw", KIND, header, arrays)
    outcome = cli("predict", tmp_path / "m.nnrw", "--alphas", 0.113, "-o", tmp_path / "b.csv")
    assert outcome.status == 1
    assert "m.nnrw: is damaged" in outcome.err
