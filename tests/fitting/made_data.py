"""Data that is made from a model, so that the right answer is known."""

import dataclasses
from functools import partial

from nnrw.fitting import fit
from nnrw.fitting.reference_data import Measurement

T_LEAD, N_EM = "/NNRW_TOY/t_lead", "/NNRW_TOY/N_em"
quick_fit = partial(fit, scale_variation=1)


def exact(model, alphas=0.115, scale=1.0, path=T_LEAD, **relative_errors):
    """Data that is the model's own prediction."""
    bands = model.predict(alphas, scale, extrapolate=True)[path]
    errors = {name: size * bands.value for name, size in (relative_errors or {"sys": 0.01}).items()}
    return {path: Measurement(bands.bins.observables[0], bands.value, errors, "test")}


def changed(data, **changes):
    return {path: dataclasses.replace(one, **changes) for path, one in data.items()}


def with_bins(model, **changes):
    return dataclasses.replace(model, bins=dataclasses.replace(model.bins, **changes))
