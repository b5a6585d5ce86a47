"""`couplings.yaml`: reading with every field checked, and writing."""

import dataclasses
import math
import re
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import yaml

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike, replacing
from nnrw.base.schema import checked
from nnrw.base.yaml_file import Dumper, read_yaml
from nnrw.inputs.couplings import ALPHAS, ME_SCALE, SCALE, Couplings, Shower, Variation
from nnrw.inputs.couplings_schema import (
    FORMAT,
    CouplingsFile,
    ParameterSection,
    SetupSection,
    VariationSection,
    from_format_1,
)
from nnrw.inputs.parameters import FINITE, POSITIVE, Parameter
from nnrw.inputs.run_setup import RunSetup

COUPLINGS_NAME = "couplings.yaml"
MAX_VARIATIONS = 2000
MAX_POINTS = 2000
MAX_PLAIN = 20

_FROM_HOOK = re.compile(r"Sherpa \d+\.\d+\.\w+")
"""How the hook names the generator. Its mu2 ends at the squared collision energy."""


def read_couplings(path: PathLike) -> Couplings:
    """Read and check a couplings file."""
    content = read_yaml(path)
    try:
        if content.get("format") == 1:
            content = from_format_1(content, str(path))
        return couplings_from_mapping(content)
    except NnrwError as error:
        raise NnrwError(f"{path}: {error}") from None


def write_couplings(couplings: Couplings, path: PathLike) -> None:
    """Write a couplings file."""
    text = yaml.dump(
        couplings_to_mapping(couplings),
        Dumper=Dumper,
        sort_keys=False,
        default_flow_style=None,
        width=100,
    )
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def couplings_to_mapping(couplings: Couplings) -> dict[str, Any]:
    """Return the file's content as plain lists, numbers and strings."""
    shower = couplings.shower
    nominal: dict[str, Any] = {
        "alphas_mz": float(couplings.alphas_mz),
        "scale": float(couplings.scale),
        "coupling": couplings.coupling.tolist(),
    }
    if couplings.nominal_weight:
        nominal["weight"] = couplings.nominal_weight
    plain = {name: _parameter_to_mapping(one) for name, one in couplings.plain.items()}
    if couplings.varies_matrix_element:
        nominal[ME_SCALE.name] = float(plain.pop(ME_SCALE.name)["value"])
    return {
        "format": FORMAT,
        "generator": couplings.generator,
        **({"setup": setup} if (setup := setup_to_mapping(couplings.setup)) else {}),
        "mu2": couplings.mu2.tolist(),
        "shower": {**dataclasses.asdict(shower), "quark_masses": list(shower.quark_masses)},
        **({"parameters": plain} if plain else {}),
        "nominal": nominal,
        "variations": {name: _variation_to_mapping(v) for name, v in couplings.variations.items()},
    }


def couplings_from_mapping(content: dict[str, Any]) -> Couplings:
    """Check the content of a file of today's format, and return it. Errors name the field."""
    if isinstance(version := content.get("format"), int | float) and version > FORMAT:
        raise NnrwError(f"has format {version}, and this nnrw reads up to {FORMAT}; upgrade nnrw")
    file = checked(content, CouplingsFile)
    mu2, listed = np.array(file.mu2), file.variations or {}
    if not 2 <= len(mu2) <= MAX_POINTS or np.any(np.diff(mu2) <= 0):
        raise NnrwError(f"mu2 must hold 2 to {MAX_POINTS} increasing values")
    if len(listed) > MAX_VARIATIONS:
        raise NnrwError(f"has more than the limit of {MAX_VARIATIONS} variations")
    if len(file.parameters or ()) > MAX_PLAIN:
        raise NnrwError(f"has more than the limit of {MAX_PLAIN} plain parameters")
    generator, setup = str(file.generator), _setup(file.setup or SetupSection())
    if _FROM_HOOK.fullmatch(generator):
        setup = setup.completed_by(RunSetup(generator, energy=float(f"{mu2[-1] ** 0.5:.6g}")))
    shower = msgspec.structs.asdict(file.shower)
    shower |= {key: int(shower[key]) for key in ("loops", "scale_scheme")}
    plain = {name: _parameter(name, one, setup) for name, one in (file.parameters or {}).items()}
    if file.nominal.me_scale:
        plain = {ME_SCALE.name: ME_SCALE.spanning(file.nominal.me_scale), **plain}
    run = Couplings(
        generator=generator,
        mu2=mu2,
        shower=Shower(**shower),
        alphas_mz=file.nominal.alphas_mz,
        scale=file.nominal.scale,
        coupling=_curve(file.nominal.coupling, mu2, "nominal: coupling"),
        variations={},
        nominal_weight="" if file.nominal.weight is None else str(file.nominal.weight),
        setup=setup,
        plain=plain,
    )
    variations = {name: _variation(one, run, f"variations: {name}") for name, one in listed.items()}
    return dataclasses.replace(run, variations=variations)


def setup_to_mapping(setup: RunSetup) -> dict[str, Any]:
    """Return what is known of a set-up as plain lists, numbers and strings."""
    content = {
        **vars(setup),
        "beams": setup.beams and list(setup.beams),
        "defaults": setup.defaults or None,
    }
    return {key: value for key, value in content.items() if value is not None}


def setup_from_mapping(content: Any) -> RunSetup:
    """Undo `setup_to_mapping`, with every field checked."""
    return _setup(checked(content, SetupSection, "setup"))


def _setup(section: SetupSection) -> RunSetup:
    def texts(settings: dict[str, Any]) -> dict[str, str]:
        return {name: str(value) for name, value in settings.items()}

    return RunSetup(
        generator=None if section.generator is None else str(section.generator),
        beams=tuple(sorted(section.beams)) if section.beams else None,
        energy=section.energy,
        level=section.level,
        settings=None if section.settings is None else texts(section.settings),
        defaults=texts(section.defaults or {}),
    )


def _parameter(name: str, content: Any, setup: RunSetup) -> Parameter:
    place = f"parameters: {name}"
    if name in (ALPHAS.name, ALPHAS.key, SCALE.name, ME_SCALE.name):
        raise NnrwError(f"{place} is no plain parameter, and belongs under `nominal`")
    if not name or name != name.strip():
        raise NnrwError(f"parameters: the name {name!r} is empty, or has a space at its end")
    entry = checked(
        content if isinstance(content, dict) else {"value": content}, ParameterSection, place
    )
    logarithmic = entry.transform == "log"
    if logarithmic and min(entry.value, 1 if entry.default is None else entry.default) <= 0:
        raise NnrwError(f"{place} has the transform log, so its values must be positive")
    with suppress(ValueError):  # the setting may be a formula, or have a unit
        setting = float((setup.settings or {}).get(name, entry.value))
        if not math.isclose(setting, entry.value, rel_tol=1e-6):
            raise NnrwError(f"{place} is {entry.value:g}, but the set-up records {setting:g}")
    return Parameter(
        name,
        entry.label or name,
        entry.value,
        (entry.value, entry.value),
        logarithmic,
        POSITIVE if logarithmic else FINITE,
        entry.tex,
        default=entry.default,
    )


def _parameter_to_mapping(parameter: Parameter) -> Any:
    transform: Any = "log" if parameter.logarithmic else "linear"
    label = None if parameter.label == parameter.name else parameter.label
    return msgspec.to_builtins(
        ParameterSection(parameter.nominal, transform, parameter.default, label, parameter.tex)
    )


def _variation(content: Any, run: Couplings, place: str) -> Variation:
    entry = checked(content, VariationSection, place)
    plain = entry.parameters or {}
    for name, value in plain.items():
        if name not in run.plain:
            raise NnrwError(f"{place} moves {name}, which is not listed under `parameters`")
        if run.plain[name].logarithmic and value <= 0:
            raise NnrwError(f"{place}: {name} has the transform log, and must be positive")
    q_me = None
    if run.varies_matrix_element:
        q_me = _curve(entry.q_me or [], run.mu2, f"{place}: q_me")
        if entry.me_scale not in (None, run.plain[ME_SCALE.name].nominal):
            plain = {ME_SCALE.name: entry.me_scale, **plain}
    elif entry.q_me or entry.me_scale:
        raise NnrwError(f"{place} has q_me or me_scale, so `nominal` needs its me_scale")
    if entry.q_acc is not None:
        q_acc = _curve(entry.q_acc, run.mu2, f"{place}: q_acc")
        return Variation(q_acc, entry.alphas_mz, entry.scale, plain, q_me)
    if not plain or entry.alphas_mz or entry.scale:
        raise NnrwError(f"{place}: q_acc is missing")
    return Variation(np.ones(len(run.mu2)), run.alphas_mz, run.scale, plain, q_me)


def _variation_to_mapping(variation: Variation) -> Any:
    alphas_mz, scale = (x and float(x) for x in (variation.alphas_mz, variation.scale))
    plain = {name: float(value) for name, value in variation.plain.items()}
    me_scale, q_acc = plain.pop(ME_SCALE.name, None), variation.q_acc.tolist()
    q_me = None if variation.q_me is None else variation.q_me.tolist()
    return msgspec.to_builtins(
        VariationSection(alphas_mz, scale, plain or None, q_acc, me_scale, q_me)
    )


def _curve(values: list[float], mu2: Array, place: str) -> Array:
    if len(values) != len(mu2):
        raise NnrwError(f"{place} has {len(values)} values, and mu2 has {len(mu2)}")
    return np.array(values)
