"""The layout of `couplings.yaml`, and the migration from its earlier format."""

import logging
from typing import Any, Literal

from nnrw.base.schema import Finite, NonNegative, Positive, Scalar, Section
from nnrw.inputs.run_setup import Level

FORMAT = 2


class SetupSection(Section):
    generator: Scalar | None = None
    beams: list[int] | None = None
    energy: Positive | None = None
    level: Level | None = None
    settings: dict[str, Scalar | None] | None = None
    defaults: dict[str, Scalar | None] | None = None


class ShowerSection(Section):
    loops: NonNegative
    cmw: bool
    scale_scheme: NonNegative
    cutoff_mu2: Positive
    reweight_cutoff: NonNegative
    mz: Positive
    quark_masses: tuple[Positive, ...]
    running: str = "css"
    fs_as_fac: Positive = 1.0
    max_change: NonNegative = 0.0


class ParameterSection(Section):
    value: Finite
    transform: Literal["linear", "log"] = "linear"
    default: Finite | None = None
    label: str | None = None
    tex: str | None = None


class NominalSection(Section):
    alphas_mz: Positive
    scale: Positive
    coupling: list[Positive]
    weight: Scalar | None = None
    me_scale: Positive | None = None


class VariationSection(Section):
    alphas_mz: Positive | None = None
    scale: Positive | None = None
    parameters: dict[str, Finite] | None = None
    q_acc: list[Positive] | None = None
    me_scale: Positive | None = None
    q_me: list[Positive] | None = None


class CouplingsFile(Section):
    """The entries of `parameters` and `variations` are checked one by one, to name a faulty one."""

    format: Positive
    generator: Scalar
    mu2: list[Positive]
    shower: ShowerSection
    nominal: NominalSection
    setup: SetupSection | None = None
    parameters: dict[str, Any] | None = None
    variations: dict[str, Any] | None = None


def from_format_1(content: dict[str, Any], origin: str) -> dict[str, Any]:
    """Return the content as format 2. Format 1 let unknown keys pass, so those go, with a note."""
    ignored: dict[str, None] = {}

    def known(section: Any, schema: Any) -> Any:
        if not isinstance(section, dict):
            return section
        ignored.update({key: None for key in section if key not in schema.__struct_fields__})
        return {key: value for key, value in section.items() if key in schema.__struct_fields__}

    content = known(content, CouplingsFile) | {"format": 2}
    schemas = {"setup": SetupSection, "shower": ShowerSection, "nominal": NominalSection}
    content |= {
        key: known(content[key], schema) for key, schema in schemas.items() if key in content
    }
    if isinstance(listed := content.get("variations") or {}, dict):
        content["variations"] = {name: known(one, VariationSection) for name, one in listed.items()}
    if ignored:
        keys = ", ".join(map(str, list(ignored)[:10]))
        logging.getLogger("nnrw").warning(
            "%s: has keys that mean nothing to nnrw: %s", origin, keys
        )
    return content
