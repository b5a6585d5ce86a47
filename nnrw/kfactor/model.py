"""A trained k-factor model. Loading and evaluating it need only numpy."""

from dataclasses import asdict, dataclass, fields
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from nnrw.arrays import Array, Indices, Mask
from nnrw.errors import NnrwError
from nnrw.files.model_file import Arrays, Header, read_model_file, write_model_file
from nnrw.files.output import PathLike
from nnrw.kfactor.consistency import Consistency
from nnrw.kfactor.scaling import InputScaling, OutputScaling
from nnrw.kfactor.table import KFactorTable
from nnrw.perceptrons import Perceptrons

KIND = "kfactor"
BLOCK_OUTPUTS = 1 << 14  # replicas x points evaluated at once, to stay in the cache

Recipe = Literal["default", "paper"]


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
    """By how much the table's errors were widened to agree with its scatter."""
    band_factor: float = 1.0
    """Multiplies each replica's distance from the mean."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.table.inputs

    def predict(self, points: ArrayLike) -> tuple[Array, Array]:
        """Return k and its 68% error at points (n, inputs), or at one point."""
        scaled = self._scaled(points)
        mean, spread = np.empty((2, len(scaled)))
        step = max(BLOCK_OUTPUTS // len(self.networks), 1)
        for start in range(0, len(scaled), step):
            block = slice(start, start + step)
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
        outputs = self.networks(self._scaled(points))
        mean = outputs.mean(axis=0)
        return self.output_scaling(mean + self.band_factor * (outputs - mean))

    def outside(self, points: Array) -> Mask:
        """Mark the points at which some input is beyond its range in the table."""
        return np.any((points < self.input_scaling.low) | (points > self.input_scaling.high), 1)

    def _scaled(self, points: ArrayLike) -> Array:
        rows = np.asarray(points, float)
        rows = rows.reshape(-1, 1) if len(self.inputs) == 1 and rows.ndim < 2 else rows
        rows = np.atleast_2d(rows)
        if rows.shape[1:] != (len(self.inputs),) or not np.isfinite(rows).all():
            raise NnrwError(f"each point must be finite values of ({', '.join(self.inputs)})")
        return self.input_scaling(rows)

    @property
    def consistency(self) -> Consistency:
        chi2 = self.table.chi2(self.predict(self.table.points)[0])
        return Consistency(float(chi2), len(self.table), self.effective_parameters)

    def describe(self) -> str:
        """Say what the model holds, where it can be trusted, and how well it fits."""
        scaling = self.input_scaling
        lines = [
            f"k-factor model of {self.source}: {self.recipe} recipe, seed {self.seed}",
            f"{len(self.networks)} replicas of a {'-'.join(map(str, self.networks.sizes))} "
            f"{self.networks.activation} network ({self.vetoed} vetoed)",
        ]
        lines += [
            f"  {name} from {low:g} to {high:g}{' (logarithmic)' if log else ''}"
            for name, low, high, log in zip(
                self.inputs, scaling.low, scaling.high, scaling.logarithmic, strict=True
            )
        ]
        lines.append(str(self.consistency))
        if self.error_factor > 1:
            lines.append(f"The band allows for errors {self.error_factor:.2f} times those given.")
        return "\n".join(lines)

    __repr__ = describe

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        header = {name: getattr(self, name) for name in _PLAIN_FIELDS} | {
            "inputs": self.inputs,
            "log": self.input_scaling.log,
            "activation": self.networks.activation,
            "output_scaling": asdict(self.output_scaling),
        }
        named = {name: getattr(self.table, name) for name in _TABLE_ARRAYS} | vars(self.history)
        arrays = {name: array for name, array in named.items() if array is not None}
        write_model_file(path, KIND, header, arrays | self.networks.to_arrays())

    @classmethod
    def from_stored(cls, header: Header, arrays: Arrays) -> "KFactorModel":
        """Build the model from the content of its file."""
        stored = {name: arrays[name] for name in _TABLE_ARRAYS if name in arrays}
        table = KFactorTable(tuple(header["inputs"]), **stored)
        return cls(
            table,
            Perceptrons.from_arrays(arrays, header["activation"]),
            InputScaling.of(table, header["log"]),
            OutputScaling(**header["output_scaling"]),
            History(*(arrays[field.name] for field in fields(History) if field.name in arrays)),
            **{name: header[name] for name in _PLAIN_FIELDS},
        )


_TABLE_ARRAYS = ("points", "k", "dk", "covariance")
_PLAIN_FIELDS = (
    "recipe", "seed", "source", "vetoed", "effective_parameters", "error_factor", "band_factor",
)  # fmt: skip


def load(path: PathLike) -> KFactorModel:
    """Open a k-factor model file."""
    return read_model_file(path, {KIND: KFactorModel.from_stored})
