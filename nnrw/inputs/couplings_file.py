"""`couplings.yaml`: reading with every field checked, and writing."""

import dataclasses
import math
import re
from typing import Any, get_args

import numpy as np
import yaml

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike, replacing
from nnrw.base.yaml_file import Dumper, read_yaml
from nnrw.inputs.couplings import Couplings, Shower, Variation
from nnrw.inputs.run_setup import Level, RunSetup

COUPLINGS_NAME = "couplings.yaml"
FORMAT = 1
MAX_VARIATIONS = 2000
MAX_POINTS = 2000

_FROM_HOOK = re.compile(r"Sherpa \d+\.\d+\.\w+")
"""How the hook names the generator. Its mu2 ends at the squared collision energy."""


def read_couplings(path: PathLike) -> Couplings:
    """Read and check a couplings file."""
    content = read_yaml(path)
    try:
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
    return {
        "format": FORMAT,
        "generator": couplings.generator,
        **({"setup": setup} if (setup := setup_to_mapping(couplings.setup)) else {}),
        "mu2": couplings.mu2.tolist(),
        "shower": {**dataclasses.asdict(shower), "quark_masses": list(shower.quark_masses)},
        "nominal": nominal,
        "variations": {
            name: {
                key: np.asarray(value, float).tolist()
                for key in ("alphas_mz", "scale", "q_acc")
                if (value := getattr(variation, key)) is not None
            }
            for name, variation in couplings.variations.items()
        },
    }


def couplings_from_mapping(content: dict[str, Any]) -> Couplings:
    """Check the file's content and return it. Errors name the field."""
    top = _Section(content, "")
    if top.number("format") > FORMAT:
        raise NnrwError(
            f"has format {content['format']}, and this nnrw reads up to {FORMAT}; upgrade nnrw"
        )
    mu2 = top.curve("mu2")
    if not 2 <= len(mu2) <= MAX_POINTS or np.any(np.diff(mu2) <= 0):
        raise NnrwError(f"mu2 must hold 2 to {MAX_POINTS} increasing values")
    nominal = top.section("nominal")
    listed = _Section(content.get("variations") or {}, "variations")
    if len(listed.content) > MAX_VARIATIONS:
        raise NnrwError(f"has more than the limit of {MAX_VARIATIONS} variations")
    generator, setup = str(top.get("generator")), setup_from_mapping(content.get("setup") or {})
    if _FROM_HOOK.fullmatch(generator):
        setup = setup.completed_by(RunSetup(generator, energy=float(f"{mu2[-1] ** 0.5:.6g}")))
    return Couplings(
        generator=generator,
        mu2=mu2,
        shower=_shower(top.section("shower")),
        alphas_mz=nominal.number("alphas_mz"),
        scale=nominal.number("scale"),
        coupling=nominal.curve("coupling", len(mu2)),
        variations={str(key): _variation(listed.section(key), len(mu2)) for key in listed.content},
        nominal_weight=str(nominal.content.get("weight", "")),
        setup=setup,
    )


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
    section = _Section(content, "setup")
    generator, beams, level = map(content.get, ("generator", "beams", "level"))
    if beams is not None and not (type(beams) is list and all(type(b) is int for b in beams)):
        raise NnrwError("setup: beams must be a list of PDG IDs")
    if level not in (None, *get_args(Level)):
        raise NnrwError(f"setup: level must be parton or hadron, not {_show(level)}")
    return RunSetup(
        generator=None if generator is None else section.text("generator"),
        beams=tuple(sorted(beams)) if beams else None,
        energy=section.number("energy") if "energy" in content else None,
        level=level,
        **{key: section.section(key).texts() for key in ("settings", "defaults") if key in content},
    )


def _shower(section: "_Section") -> Shower:
    if not isinstance(section.get("cmw"), bool):
        raise NnrwError("shower: cmw must be true or false")
    return Shower(
        loops=int(section.number("loops", zero=True)),
        cmw=section.get("cmw"),
        scale_scheme=int(section.number("scale_scheme", zero=True)),
        cutoff_mu2=section.number("cutoff_mu2"),
        reweight_cutoff=section.number("reweight_cutoff", zero=True),
        mz=section.number("mz"),
        quark_masses=tuple(section.curve("quark_masses").tolist()),
        running=str(section.content.get("running", "css")),
        **{
            key: section.number(key, zero=key == "max_change")
            for key in ("fs_as_fac", "max_change")
            if key in section.content
        },
    )


def _variation(section: "_Section", points: int) -> Variation:
    parameters = {
        key: section.number(key)
        for key in ("alphas_mz", "scale")
        if section.content.get(key) is not None
    }
    return Variation(
        section.curve("q_acc", points), parameters.get("alphas_mz"), parameters.get("scale")
    )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


class _Section:
    """A mapping that knows its place in the file."""

    def __init__(self, content: Any, place: str) -> None:
        if not isinstance(content, dict):
            raise NnrwError(f"{place} should hold `key: value` lines")
        self.content = content
        self.prefix = f"{place}: " if place else ""

    def get(self, key: str) -> Any:
        if key not in self.content:
            raise NnrwError(f"{self.prefix}{key} is missing")
        return self.content[key]

    def section(self, key: str) -> "_Section":
        return _Section(self.get(key), f"{self.prefix}{key}")

    def text(self, key: str) -> str:
        if isinstance(value := self.get(key), list | dict):
            raise NnrwError(f"{self.prefix}{key} must be one value, not {_show(value)}")
        return str(value)

    def texts(self) -> dict[str, str]:
        return {str(key): self.text(key) for key in self.content}

    def number(self, key: str, zero: bool = False) -> float:
        value = self.get(key)
        if not _is_number(value) or value < 0 or (value == 0 and not zero):
            raise NnrwError(f"{self.prefix}{key} must be a positive number, not {_show(value)}")
        return float(value)

    def curve(self, key: str, length: int | None = None) -> Array:
        values = self.get(key)
        if not isinstance(values, list):
            raise NnrwError(f"{self.prefix}{key} must be a list of numbers")
        if length is not None and len(values) != length:
            raise NnrwError(f"{self.prefix}{key} has {len(values)} values, and mu2 has {length}")
        for position, value in enumerate(values, start=1):
            if not _is_number(value) or value <= 0:
                raise NnrwError(
                    f"{self.prefix}{key} must be positive and finite, "
                    f"but value {position} is {_show(value)}"
                )
        return np.array(values, float)


def _show(value: Any) -> str:
    # Aliases let a tiny file hold a huge nested list.
    return f"a {type(value).__name__}" if isinstance(value, list | dict) else repr(value)
