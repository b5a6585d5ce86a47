"""The names that users' programs rely on. Changing one needs an upgrade step in the changelog."""

import inspect

import nnrw


def public(thing):
    names = {*dir(thing), *getattr(thing, "__dataclass_fields__", ())}
    return {name for name in names if not name.startswith("_")}


def parameters(function):
    return " ".join(name for name in inspect.signature(function).parameters if name != "self")


def test_the_package():
    assert nnrw.__all__ == [
        "Bands", "Model", "NnrwError", "Toy", "demo", "describe", "fit", "load",
        "read_couplings", "read_run", "train", "validate", "write_bands",
    ]  # fmt: skip
    assert all(callable(getattr(nnrw, name)) for name in nnrw.__all__)


def test_models_and_bands():
    assert public(nnrw.Model) >= {
        "bins", "central", "couplings", "gradient", "parameter_gradient", "predict", "queries",
        "save", "torch_module",
    }  # fmt: skip
    assert public(nnrw.Bands) == {
        "at", "bins", "covariance", "error", "ratio", "ratio_error", "ratios", "replicas",
        "stats", "total_error", "value",
    }  # fmt: skip


def test_parameters():
    point = "alphas scale q_acc extrapolate cutoff_variation"
    assert parameters(nnrw.Model.predict) == parameters(nnrw.Model.central) == point
    assert parameters(nnrw.train) == "runs select recipe replicas seed device inputs max_steps"
    assert parameters(nnrw.Toy) == "variations alphas_mz scale lhapdf_set weights"
    assert parameters(nnrw.Toy.write) == "folder events seed files jobs"
    assert parameters(nnrw.write_bands) == "bands path envelope"
