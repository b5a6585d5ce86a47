"""From a point, an alphaS function or a couplings file to what a model is asked with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ME_SCALE, SCALE, Couplings, Variation
from nnrw.inputs.joined import Inputs
from nnrw.inputs.parameters import Point
from nnrw.inputs.relating import as_variations
from nnrw.inputs.running import Curves
from nnrw.inputs.running.tables import AlphaS
from nnrw.inputs.smoothing import smooth_variations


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
        if self.couplings.varies_matrix_element and scale not in (None, self.couplings.scale):
            raise NnrwError("no one curve holds a scale factor here; use queries.with_alphas")
        return self._curve(alphas, scale, cutoff_variation)

    def with_alphas(
        self, alphas: AlphaS, point: Point, cutoff_variation: bool = False
    ) -> dict[str, Any]:
        """Return `predict`'s keywords for another alphaS(mu²), at this point's other values."""
        run, point = self.couplings, dict(self.inputs.followed(point))
        keywords = {
            "q_acc": self._curve(alphas, point.get(SCALE.name), cutoff_variation),
            "parameters": {**point, SCALE.name: None},
        }
        if run.varies_matrix_element:
            scale = run.scale_with((run.nominal | point)[ME_SCALE.name])
            keywords["q_me"] = Curves(run).q_acc_of(alphas, scale)
        return keywords

    def _curve(self, alphas: AlphaS, scale: float | None, cutoff_variation: bool) -> Array:
        scale = self.couplings.scale if scale is None else scale
        return self.inputs.coupling.formula(cutoff_variation).q_acc_of(alphas, scale)

    def of_run(self, other: Couplings, name: str = "the couplings") -> dict[str, dict[str, Any]]:
        """Return `predict`'s keywords for another run's variations, and its nominal under ""."""
        variations = self._as_trained(as_variations(self.couplings, other, name), other)
        return {
            weight: {"q_acc": variation.q_acc, "parameters": variation.plain}
            | ({} if variation.q_me is None else {"q_me": variation.q_me})
            for weight, variation in variations.items()
        }

    def of_variations(self, run: Couplings, names: Sequence[str]) -> dict[str, Any]:
        """Return `predict`'s keywords for a batch of variations around the model's own nominal."""
        variations = self._as_trained({name: run.variations[name] for name in names}, run)
        # A run may list, at its default, a parameter that the model lacks.
        plain = [key for key in run.plain if key in self.inputs.movable]
        return {
            "q_acc": np.array([variations[name].q_acc for name in names]),
            "q_me": [variations[n].q_me for n in names] if run.varies_matrix_element else None,
            "parameters": {key: [run.points[name][key] for name in names] for key in plain},
            "extrapolate": True,
            "cutoff_variation": True,
        }

    def _as_trained(self, variations: dict[str, Variation], run: Couplings) -> dict[str, Variation]:
        is_dumped = self.couplings.smooth and not run.smooth
        return smooth_variations(self.couplings, variations) if is_dumped else variations

    def of_couplings(self, other: Couplings, name: str = "the couplings") -> dict[str, Array]:
        """Return the curves of `of_run`, for a run that moves no plain parameter."""
        if self.couplings.varies_matrix_element:
            raise NnrwError(f"{name}: the matrix element has a curve too; use queries.of_run")
        queries = self.of_run(other, name)
        for moved in (key for query in queries.values() for key in query["parameters"]):
            raise NnrwError(f"{name}: moves {moved}, which no curve holds; use queries.of_run")
        return {weight: query["q_acc"] for weight, query in queries.items()}
