"""The settings of each generator that fix its shower's coupling, under its own names for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from nnrw.base.schema import NonNegative, Positive
from nnrw.inputs.couplings import ALPHAS, SCALE, Shower
from nnrw.inputs.running import pythia
from nnrw.inputs.running.showers import SCALE_ONLY


class Question(NamedTuple):
    """A setting. Its default is shown to the user, and never used."""

    key: str
    default: Any
    hint: str = ""
    choices: tuple[int, ...] = ()
    kind: Any = Positive
    """The answer's type, unless it has `choices`."""


@dataclass(frozen=True)
class Generator:
    """Questions by the role that their answers play."""

    label: str
    questions: dict[str, Question]


FOR_WEIGHTS = {"reweighted", "reweight_cutoff", "max_change", "compensated", "freeze_mode"}
"""Roles that matter to on-the-fly weights only."""
FOR_SOME_NAMES = {"lepton_beams", "unnamed_alphas"}
"""Roles that matter only if a weight's name leaves them open."""

_BEAMS = {
    "lepton_beams": Question(
        "lepton_beams", True, "if not, other PDF sets are left out", kind=bool
    ),
    "energy": Question("energy", 91.2, "GeV: sqrt(s), or for hadrons the highest shower scale"),
}


def _sherpa(prefix: str, order: int, masses: list[float]) -> dict[str, Question]:
    return {
        ALPHAS.key: Question("ALPHAS(MZ)", 0.118),
        "order": Question("ORDER_ALPHAS", order, "one less than the loops", (0, 1, 2)),
        "pdf": Question(
            "pdf", 0, "LHAPDF ID of the set that gives the nominal's alphaS, or 0", kind=NonNegative
        ),
        SCALE.key: Question(f"{prefix}SCALE_FACTOR", 1.0),
        "cmw": Question(f"{prefix}KFACTOR_SCHEME", 1, choices=(0, 1)),
        "scale_scheme": Question(f"{prefix}SCALE_VARIATION_SCHEME", 1, choices=(0, 1, 2)),
        "cutoff_mu2": Question(f"{prefix}FS_PT2MIN", 1.0),
        "fs_as_fac": Question(f"{prefix}FS_AS_FAC", 1.0),
        "reweight_cutoff": Question(f"{prefix}REWEIGHT_SCALE_CUTOFF", 5.0, kind=NonNegative),
        "mz": Question("mz", 91.1876),
        "quark_masses": Question(
            "quark_masses", masses, "charm, bottom, top", kind=tuple[Positive, ...]
        ),
        **_BEAMS,
    }


GENERATORS = {
    "sherpa3": Generator(
        "Sherpa 3",
        {
            **_sherpa("", 2, [1.42, 4.92, 172.5]),
            "unnamed_alphas": Question(
                "alphas_variations",
                False,
                "does the card vary AlphaS(MZ)? The names don't say",
                kind=bool,
            ),
        },
    ),
    "sherpa2": Generator(
        "Sherpa 2.2",
        {
            **_sherpa("CSS_", 1, [1.42, 4.8, 173.21]),
            "reweighted": Question("CSS_REWEIGHT", 0, choices=(0, 1)),
            "freeze_mode": Question("CSS_ALPHAS_FREEZE_MODE", 0, choices=(0, 1)),
        },
    ),
    "pythia8": Generator(
        "Pythia 8",
        {
            ALPHAS.key: Question("TimeShower:alphaSvalue", 0.1365, "a tune may have changed it"),
            "loops": Question("TimeShower:alphaSorder", 1, choices=(1, 2, 3)),
            "cmw": Question("TimeShower:alphaSuseCMW", False, kind=bool),
            SCALE.key: Question("TimeShower:renormMultFac", 1.0),
            "cutoff_pt": Question("TimeShower:pTmin", 0.5, "a tune may have changed it"),
            "reweight_cutoff": Question("UncertaintyBands:FSRpTmin2Fac", 4.0, kind=NonNegative),
            "max_change": Question("UncertaintyBands:deltaAlphaSmax", 0.2),
            "compensated": Question("UncertaintyBands:muSoftCorr", True, kind=bool),
            **_BEAMS,
        },
    ),
    "other": Generator(
        "another generator",
        {
            ALPHAS.key: Question("alphas_mz", 0.118),
            "loops": Question("loops", 2, choices=(1, 2, 3)),
            "cmw": Question("cmw", False, kind=bool),
            SCALE.key: Question("scale", 1.0, "the nominal's factor on mu^2"),
            "cutoff_mu2": Question("cutoff_mu2", 1.0, "GeV^2"),
            "reweight_cutoff": Question(
                "reweight_cutoff", 0.0, "GeV^2: no weights below this", kind=NonNegative
            ),
            "compensated": Question(
                "compensated", False, "do scale variations add a counterterm?", kind=bool
            ),
            **_BEAMS,
        },
    ),
}


def shower_of(generator: str, answers: Mapping[str, Any]) -> Shower:
    """Translate a generator's settings, given by role."""
    cutoff = answers["cutoff_pt"] ** 2 if generator == "pythia8" else answers["cutoff_mu2"]
    if generator.startswith("sherpa"):
        running = "css2" if generator == "sherpa2" else "css"
        running += f":{answers['pdf']:.0f}" if answers["pdf"] else ""
    else:
        running = SCALE_ONLY if answers.get("compensated") else "pythia8"
    return Shower(
        loops=int(answers["order"] + 1 if "order" in answers else answers["loops"]),
        cmw=bool(answers["cmw"]),
        scale_scheme=int(answers.get("scale_scheme", 0)),
        cutoff_mu2=cutoff,
        reweight_cutoff=answers.get("reweight_cutoff", 0.0),
        mz=answers.get("mz", pythia.MZ),
        quark_masses=answers.get("quark_masses", pythia.QUARK_MASSES),
        running=running,
        fs_as_fac=answers.get("fs_as_fac", 1.0),
        max_change=answers.get("max_change", 0.0),
    )
