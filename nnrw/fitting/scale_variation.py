"""The theory uncertainty of alphaS(mZ): the fit again, with the scale factor held elsewhere."""

from nnrw.fitting.estimator import unbiased
from nnrw.fitting.minimum import Minimum
from nnrw.fitting.search import search
from nnrw.fitting.verdicts import is_at_limit
from nnrw.inputs.couplings import ALPHAS, SCALE


def vary_scale(best: Minimum, factor: float) -> tuple[dict[float, float], list[str]]:
    """Return alphaS(mZ) by scale factor if all refits can be trusted, and otherwise the reason."""
    problem, box = best.chi2.problem, best.box
    free = {box.parameters[index].name: index for index in box.free}
    if factor == 1 or SCALE.name in free or ALPHAS.name not in free:
        return {}, []
    varied, central = {}, box.named(best.point)[SCALE.name]
    for scale in central / factor, central * factor:
        refit = unbiased(search(problem, box.holding(SCALE.name, scale)).best).minimum
        point = box.named(refit.point)
        if is_at_limit(refit, free[ALPHAS.name]) or not problem.model.inputs.covers(point):
            return {}, [
                f"there is no scale-variation uncertainty: with a scale factor of {scale:g}, the "
                "best coupling is far outside the model's training"
            ]
        varied[scale] = point[ALPHAS.name]
    return varied, []
