"""What plots call parameters, observables and bins."""

import warnings

from matplotlib.mathtext import MathTextParser

from nnrw.histograms.observables import Observable
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.parameters import Parameter
from nnrw.plots.style import literal
from nnrw.validation.design import moved

WEIGHT = r"$\langle w\rangle$"
OVER_TRUE = "Predicted / true"


def short(text: str, length: int = 48) -> str:
    """Return a user's text on one line, without its middle if it is long, to be printed as is."""
    text = " ".join(text.split())
    half = length // 2
    return literal(text if len(text) <= length else f"{text[:half]}…{text[-half:]}")


def x_label(observable: Observable) -> str:
    return _axis_label(observable, "XLabel") or short(observable.path.rsplit("/", 1)[-1])


def y_label(observable: Observable) -> str:
    return _axis_label(observable, "YLabel") or "Value"


def parameter_label(parameter: Parameter) -> str:
    return _formula(parameter.tex or "") or short(parameter.label)


def _axis_label(observable: Observable, key: str) -> str:
    return _formula(str(observable.annotations.get(key, "")))


def _formula(label: str) -> str:
    """Axis labels are TeX, of which matplotlib knows a part. The rest stays as written."""
    if len(label) > 80:
        return short(label)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            MathTextParser("path").parse(label)
    except (ValueError, RecursionError):
        return short(label)
    return label


def bin_label(observable: Observable, index: int) -> str:
    binning = observable.binning
    if binning.kinds != "d":
        return short(binning.label(index), 30)
    low, high = (bound[index] for bound in binning.bounds())
    if high - low == 1 and low % 1 == 0.5:  # a count
        return f"{low + 0.5:g}"
    digits = 3 if high - low > 0.009 * abs(high) else 6
    return " to ".join(f"{float(f'{edge:.{digits}g}'):g}" for edge in (low, high))


def point_label(couplings: Couplings, name: str) -> str:
    """Say what a variation moves if that is brief, and else give its name."""
    values = moved(couplings, name)
    if not 0 < len(values) <= 2 or couplings.variations[name].is_free_form:
        return short(name.removeprefix("CURVE=").removesuffix("__MUR2=1"), 24)
    return ", ".join(f"{short(key, 16)}={value:.4g}" for key, value in values.items())
