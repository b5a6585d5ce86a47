"""The folds of a cross-validation. A fold is the variations that one model is trained without."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import numpy as np

from nnrw.inputs.couplings import Couplings
from nnrw.ratios.ratios import Ratios
from nnrw.training.trainer import MIN_VARIATIONS
from nnrw.validation.design import axes, coupling_strength

Fold = Sequence[str]

ROUNDING = 1e-6
"""Two runs give one coupling the same strength to this precision, that of their files."""


class Folds:
    """Variations are hidden in groups, most of them in a group of one."""

    def __init__(self, couplings: Couplings, groups: Iterable[Fold] = ()) -> None:
        self.couplings = couplings
        together = {name: tuple(group) for group in groups for name in group}
        self._group = {name: together.get(name, (name,)) for name in couplings.variations}
        self.groups = list(dict.fromkeys(self._group.values()))

    @classmethod
    def of(cls, ratios: Ratios) -> "Folds":
        """Group a run that moves a plain parameter with its weights, which would give it away."""
        by_run: dict[int, list[str]] = {}
        for name, source in ratios.sources.items():
            if source.run in by_run or (
                not source.stream and ratios.couplings.variations[name].plain
            ):
                by_run.setdefault(source.run, []).append(name)
        return cls(ratios.couplings, by_run.values())

    def with_groups(self, names: Iterable[str]) -> list[str]:
        """Return these variations, and those that are hidden with them."""
        return list(dict.fromkeys(member for name in names for member in self._group[name]))

    def unlearnt(self, fold: Collection[str]) -> list[str]:
        """Return the plain parameters that only this fold moves, so that its model can't."""
        variations, hidden = self.couplings.variations, set(fold)
        learnt = {key for name in variations.keys() - hidden for key in variations[name].plain}
        needed = dict.fromkeys(key for name in fold for key in variations[name].plain)
        return [key for key in needed if key not in learnt]

    def can_predict(self, fold: Collection[str]) -> bool:
        return len(self._group) - len(fold) >= MIN_VARIATIONS and not self.unlearnt(fold)

    @cached_property
    def extremes(self) -> set[str]:
        """The variations that a model can only extrapolate to, once they are hidden.

        These are the outer ends of each axis, the weakest and the strongest coupling beside the
        nominal's plain parameters, and whatever lies beyond all other groups in the coupling's
        strength or in a plain parameter.
        """
        couplings, ends = self.couplings, []
        for axis in axes(couplings):
            ends += axis.names[:1] if axis.values[0] < axis.parameter.nominal else []
            ends += axis.names[-1:] if axis.values[-1] > axis.parameter.nominal else []
        names, strength = np.array(list(couplings.variations)), coupling_strength(couplings)
        beside = np.where([bool(one.plain) for one in couplings.variations.values()], 0, strength)
        for side in beside, -beside:
            ends += [names[side.argmax()]] if side.max(initial=0) > 0 else []
        coordinates = [strength]
        for one in (couplings.parameters[key] for key in couplings.plain):
            values = [point[one.name] for point in couplings.points.values()]
            coordinates.append(one.standardise(values) - one.standardise(one.nominal))
        outward = np.vstack([coordinates, -np.array(coordinates)])
        beyond = set()
        for group in self.groups:
            inside = np.isin(names, group)
            reach = outward[:, ~inside].max(axis=1, initial=0, keepdims=True)
            beyond.update(names[(outward > reach + ROUNDING).any(axis=0)].tolist())
        return beyond.union(self.with_groups(ends))

    def leave_one_out(self) -> list[Fold]:
        return list(filter(self.can_predict, self.groups))

    def random_omissions(self, omit: int, passes: int, seed: int) -> list[Fold]:
        """Hide `omit` groups of each kind, or all that are not extreme (the paper's figure 10).

        Each axis is a kind, and the rest are one more.
        """
        # Last axis first, as the paper lists them. A seed's draws depend on the order.
        kinds = [[self._group[n] for n in axis.names] for axis in reversed(axes(self.couplings))]
        on_axes = {group for kind in kinds for group in kind}
        kinds.append([group for group in self.groups if group not in on_axes])
        inner = [[g for g in dict.fromkeys(kind) if self.extremes.isdisjoint(g)] for kind in kinds]
        rng, folds = np.random.default_rng(seed), []
        for _ in range(passes):
            fold: Fold = ()
            for kind in inner:
                for index in sorted(rng.permutation(len(kind))[:omit]):
                    if self.can_predict(larger := tuple(dict.fromkeys((*fold, *kind[index])))):
                        fold = larger
            folds.append(fold)
        return folds
