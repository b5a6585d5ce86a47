"""A trained k-factor model. Loading and evaluating it need only numpy."""

from dataclasses import asdict, dataclass
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import Array, Indices, Mask
from nnrw.base.errors import NnrwError
from nnrw.base.model_file import Arrays, Header, ModelKind, read_model_file, write_model_file
from nnrw.base.output import PathLike
from nnrw.base.schema import Finite, Positive, checked
from nnrw.base.stored_arrays import StoredArrays
from nnrw.kfactor.blocks import CACHED_OUTPUTS, blocks, outputs_of
from nnrw.kfactor.consistency import Consistency
from nnrw.kfactor.points import as_points
from nnrw.kfactor.scaling import InputScaling, OutputScaling
from nnrw.kfactor.table import KFactorTable
from nnrw.networks.perceptrons import Activation, Perceptrons

KIND = ModelKind("kfactor")

Recipe = Literal["default", "paper"]
_TABLE_ARRAYS = ("points", "k", "dk", "covariance")


@dataclass(frozen=True, eq=False)
class History:
    """How each replica's training went."""

    epochs: Indices
    training_chi2: Array | None = None
    validation_chi2: Array | None = None
    """Per point, against the smeared data. Only the paper's recipe splits the table."""

    def select(self, which: Indices) -> "History":
        return History(**{name: a[which] for name, a in vars(self).items() if a is not None})


@dataclass(frozen=True, eq=False)
class KFactorModel:
    """Network replicas, and the table that they were trained on."""

    table: KFactorTable
    networks: Perceptrons
    input_scaling: InputScaling
    output_scaling: OutputScaling
    history: History
    recipe: Recipe
    seed: int
    source: str = "a table"
    vetoed: int = 0
    effective_parameters: float = 0.0
    error_factor: float = 1.0
    """The Birge ratio sqrt(chi2 / dof), if the table's errors were scaled by it."""
    band_factor: float = 1.0
    """Shrinks the replicas toward their mean, to the variance of a Gaussian posterior."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.table.inputs

    def predict(self, points: ArrayLike) -> tuple[Array, Array]:
        """Return k and its 68% error at points (n, inputs), or at one point.

        Columns that have names, as in a data frame or a mapping, are taken by name.
        """
        scaled = self.input_scaling(points)
        mean, spread = np.empty((2, len(scaled)))
        for block in blocks(len(scaled), len(self.networks), CACHED_OUTPUTS):
            outputs = self.networks(scaled[block])
            mean[block], spread[block] = outputs.mean(axis=0), outputs.std(axis=0, ddof=1)
        with np.errstate(over="ignore"):
            k = self.output_scaling(mean)
            dk = self.band_factor * spread * self.output_scaling.slope(mean)
        if not np.all(usable := np.isfinite(dk) & (np.abs(k) > 0)):
            raise NnrwError(f"point {np.argmin(usable) + 1} is too far from the table to predict")
        return k, dk

    def replicas(self, points: ArrayLike) -> Array:
        """Return k (replicas, n), which carries the correlations between the points."""
        outputs = outputs_of(self.networks, self.input_scaling(points))
        mean = outputs.mean(axis=0)
        return self.output_scaling(mean + self.band_factor * (outputs - mean))

    def outside(self, points: ArrayLike) -> Mask:
        """Mark the points at which some input is beyond its range in the table."""
        rows = as_points(points, self.inputs)
        low, high = np.transpose([one.trained for one in self.input_scaling.parameters])
        return np.any((rows < low) | (rows > high), axis=1)

    @property
    def consistency(self) -> Consistency:
        chi2 = self.table.chi2(self.predict(self.table.points)[0])
        return Consistency(float(chi2), len(self.table), self.effective_parameters)

    def describe(self) -> str:
        """Say what the model holds, where it can be trusted, and how well it fits."""
        lines = [
            f"k-factor model of {self.source}: {self.recipe} recipe, seed {self.seed}",
            f"{len(self.networks)} replicas of a {'-'.join(map(str, self.networks.sizes))} "
            f"{self.networks.activation} network ({self.vetoed} vetoed)",
        ]
        lines += [
            "  {} from {:g} to {:g}".format(one.label, *one.trained)
            + (" (logarithmic)" if one.logarithmic else "")
            for one in self.input_scaling.parameters
        ]
        lines.append(str(self.consistency))
        if self.error_factor > 1:
            lines.append(f"The band allows for errors {self.error_factor:.2f} times those given.")
        return "\n".join(lines)

    __repr__ = describe

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model file. `force` replaces a file that is no k-factor model."""
        header = {name: getattr(self, name) for name in _Fields.__struct_fields__} | {
            "inputs": self.inputs,
            "log": self.input_scaling.log,
            "activation": self.networks.activation,
            "output_scaling": asdict(self.output_scaling),
        }
        named = {name: getattr(self.table, name) for name in _TABLE_ARRAYS} | vars(self.history)
        arrays = {name: array for name, array in named.items() if array is not None}
        write_model_file(path, KIND, header, arrays | self.networks.to_arrays(), force)

    @classmethod
    def from_stored(cls, header: Header, arrays: Arrays) -> "KFactorModel":
        """Build the model from the content of its file."""
        stored = checked(header, _Header)
        networks = Perceptrons.from_arrays(arrays, stored.activation)
        if networks.sizes[0] != len(stored.inputs) or len(networks) < 2:
            raise ValueError("its networks do not fit its header")
        take = StoredArrays(arrays, inputs=networks.sizes[0], replicas=len(networks)).take
        table = KFactorTable(
            stored.inputs,
            take("points", "rows", "inputs"),
            take("k", "rows"),
            take("dk", "rows"),
            take("covariance", "rows", "rows") if "covariance" in arrays else None,
        )
        chi2_names = ["training_chi2", "validation_chi2"] if stored.recipe == "paper" else []
        history = History(
            take("epochs", "replicas", dtype=int, low=0),
            *(take(name, "replicas", low=0) for name in chi2_names),
        )
        return cls(
            table,
            networks,
            InputScaling.of(table, stored.log),
            stored.output_scaling,
            history,
            **{name: getattr(stored, name) for name in _Fields.__struct_fields__},
        )


class _Fields(msgspec.Struct):
    """The fields of a model that its header holds as they are."""

    recipe: Recipe
    seed: int | None
    source: str
    vetoed: int
    effective_parameters: Finite
    error_factor: Positive
    band_factor: Positive


class _Header(_Fields):
    inputs: tuple[str, ...]
    log: list[str]
    activation: Activation
    output_scaling: OutputScaling


def load(path: PathLike) -> KFactorModel:
    """Open a k-factor model file."""
    return read_model_file(path, {KIND: KFactorModel.from_stored})
