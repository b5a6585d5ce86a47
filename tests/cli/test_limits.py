"""Memory, and arguments that an unset shell variable leaves empty."""

import importlib
import shlex
import weakref

import numpy as np
import pytest

import nnrw
from nnrw import kfactor
from nnrw.inputs.couplings_file import write_couplings
from nnrw.inputs.running import lhapdf_alphas, table_alphas


@pytest.mark.parametrize(
    "ending", [".csv", ".json", pytest.param(".yoda.gz", marks=pytest.mark.yoda)]
)
def test_predict_holds_one_curve_at_a_time(cli, toy_model, tmp_path, monkeypatch, ending):
    toy_model.save(tmp_path / "m.nnrw")
    points = [(alphas, 1.0) for alphas in np.linspace(0.11, 0.124, 30).tolist()]
    write_couplings(nnrw.Toy(points).couplings(), tmp_path / "c.yaml")
    alive, most, predict = weakref.WeakSet(), [], nnrw.Model.predict

    def counting(*arguments, **options):
        alive.add(bands := predict(*arguments, **options))
        most.append(len(alive))
        return bands

    monkeypatch.setattr(nnrw.Model, "predict", counting)
    options = "--couplings", tmp_path / "c.yaml", "-o", tmp_path / f"b{ending}"
    assert cli("predict", tmp_path / "m.nnrw", *options).status == 0
    assert len(most) == 31
    assert max(most) <= 2


def allocate_with_torch(_):
    importlib.import_module("torch").empty(1 << 60, dtype=bool)


@pytest.mark.parametrize("allocate", [lambda _: np.empty(1 << 60, bool), allocate_with_torch])
def test_running_out_of_memory_takes_one_line(cli, monkeypatch, allocate):
    monkeypatch.setattr("nnrw.cli.info.run", allocate)
    outcome = cli("info", "anything")
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert "out of memory" in outcome.err


@pytest.mark.parametrize(
    "command",
    [
        "predict m --lhapdf '' -o b.csv",
        "predict m --table '' -o b.csv",
        "predict m --couplings '' -o b.csv",
        "predict '' -o b.csv",
        "train '' -o m",
        "train run --select '' -o m",
        "train run --device ' ' -o m",
        "validate run --closure '' -o out",
        "validate run --control '' -o out",
        "validate run -o ''",
        "demo -o ''",
        "workflow -o ''",
        "info ''",
        "kfactor train t --inputs pt --covariance '' -o m",
        "kfactor predict m t --plots '' -o k.csv",
    ],
)
def test_an_empty_argument_is_refused(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    outcome = cli(*shlex.split(command))
    assert outcome.status == 2
    assert outcome.err.endswith(": is empty\n")


@pytest.mark.parametrize(
    "call",
    [
        lhapdf_alphas,
        table_alphas,
        nnrw.load,
        nnrw.demo,
        kfactor.load,
        kfactor.read_table,
        lambda name: kfactor.read_kfactors(kfactor.EXAMPLE, ["pt", "y"], bins=name),
        lambda name: kfactor.read_kfactors(kfactor.EXAMPLE, ["pt", "y"], covariance=name),
    ],
)
def test_an_empty_name_is_refused_in_python(call):
    with pytest.raises(nnrw.NnrwError, match="is empty"):
        call("")
