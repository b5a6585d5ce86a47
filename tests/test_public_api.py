"""The names that users' programs rely on. Changing one needs an upgrade step in the changelog."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import nnrw
from nnrw.training.options import TrainingOptions

ROOT = Path(__file__).parents[1]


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
        "bins", "central", "couplings", "gradient", "parameter_gradient", "parameters", "predict",
        "queries", "save", "torch_module",
    }  # fmt: skip
    assert public(nnrw.Bands) == {
        "at", "bins", "covariance", "error", "ratio", "ratio_error", "ratios", "replicas",
        "stats", "total_error", "value",
    }  # fmt: skip


def test_parameters():
    point = "alphas scale parameters q_acc q_me extrapolate cutoff_variation"
    assert parameters(nnrw.Model.predict) == parameters(nnrw.Model.central) == point
    assert parameters(nnrw.train) == "runs select options"
    assert parameters(TrainingOptions) == "recipe replicas seed device inputs max_steps"
    assert parameters(nnrw.Toy) == "variations alphas_mz scale lhapdf_set weights cutoff"
    assert parameters(nnrw.Toy.write) == "folder events seed files jobs"
    assert parameters(nnrw.write_bands) == "bands path envelope force"
    assert parameters(nnrw.fit) == (
        "model data free fixed select ranges correlated joined shape absolute data_level scale "
        "scale_variation"
    )


def test_every_dotted_name_in_the_docs_needs_only_import_nnrw():
    text = "".join(
        page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    )
    names = set(re.findall(r"(?<![\w./-])nnrw(?:\.[A-Za-z_]\w*)+", text)) - {"nnrw.sif"}
    figures = re.findall(
        r"^\| `(\w+\.\w+)`",
        text.partition("| In `nnrw.plots`")[2].partition("\n\n")[0],
        re.MULTILINE,
    )
    assert len(figures) > 5
    assert {"nnrw.sherpa.generate", "nnrw.existing.init_run", "nnrw.kfactor"} <= names
    program = [
        "import sys, nnrw",
        "assert not {'numpy', 'nnrw.plots', 'nnrw.sherpa'} & set(sys.modules)",
        "assert not hasattr(nnrw, 'nothing') and not hasattr(nnrw.plots, 'nothing')",
        *sorted(names),
        *(f"nnrw.plots.{figure}" for figure in figures),
    ]
    subprocess.run([sys.executable, "-c", "\n".join(program)], check=True)
