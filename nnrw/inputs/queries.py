"""From a point, an alphaS function or a couplings file to what a model is asked with."""

from dataclasses import dataclass
from typing import Any

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.joined import Inputs
from nnrw.inputs.relating import as_variations
from nnrw.inputs.running.tables import AlphaS


@dataclass(frozen=True, eq=False)
class Queries:
    couplings: Couplings
    inputs: Inputs

    def curves(self, alphas: Any = None, scale: Any = None, **keywords: Any) -> Array:
        """Return the q_acc that `predict` takes these arguments for."""
        return self.inputs.coupling.values(self.inputs.query(alphas, scale, **keywords))

    def of_alphas(
        self, alphas: AlphaS, scale: float | None = None, cutoff_variation: bool = False
    ) -> Array:
        """Return q_acc for this shower with another alphaS(mu²)."""
        scale = self.couplings.scale if scale is None else scale
        return self.inputs.coupling.formula(cutoff_variation).q_acc_of(alphas, scale)

    def of_run(self, other: Couplings, name: str = "the couplings") -> dict[str, dict[str, Any]]:
        """Return `predict`'s keywords for another run's variations, and its nominal under ""."""
        return {
            weight: {"q_acc": variation.q_acc, "parameters": variation.plain}
            for weight, variation in as_variations(self.couplings, other, name).items()
        }

    def of_couplings(self, other: Couplings, name: str = "the couplings") -> dict[str, Array]:
        """Return the curves of `of_run`, for a run that moves no plain parameter."""
        queries = self.of_run(other, name)
        for moved in (key for query in queries.values() for key in query["parameters"]):
            raise NnrwError(f"{name}: moves {moved}, which no curve holds; use queries.of_run")
        return {weight: query["q_acc"] for weight, query in queries.items()}
