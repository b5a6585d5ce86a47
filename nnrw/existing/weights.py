"""Files that hold on-the-fly variations as weight streams."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnrw.base.errors import NnrwError
from nnrw.existing.generators import FOR_SOME_NAMES, GENERATORS
from nnrw.existing.names import UNKNOWN, generator_of, read_name
from nnrw.existing.nominal import is_frozen, reweighted_nominal
from nnrw.existing.plan import Plan, PlannedFolder, StatedCoupling, describe
from nnrw.existing.settings import Settings
from nnrw.inputs.couplings import Couplings, Variation
from nnrw.inputs.couplings_file import MAX_VARIATIONS
from nnrw.inputs.running import Curves, coupling, lhapdf_alphas

_UNNAMED = (
    "Sherpa left alphaS(mZ) out of the name; if it is one variation, list it under `variations`"
)


def plan_weights(streams: Mapping[Path, list[str]], settings: Settings) -> Plan:
    """Read the variations out of the weight names of these files, which are jobs of one run."""
    names = list(dict.fromkeys(name for found in streams.values() for name in found))
    first = next(iter(streams))
    settings.choose_generator(generator_of(names))
    nominal_weight = _nominal_weight(names, settings)
    readings = _readings([name for name in names if name != nominal_weight], settings)
    answers = _answers(readings, settings)
    nominal = replace(reweighted_nominal(answers, settings), nominal_weight=nominal_weight)
    if answers.get("freeze_mode") == 0 and is_frozen(nominal):
        raise settings.error(
            "with CSS_ALPHAS_FREEZE_MODE 0 the shower stops emitting where alphaS reaches 1, and "
            "no weight can make up for that; generate with mode 1"
        )
    curves = Curves(nominal)
    own_pdfs = _own_pdfs(readings, answers)

    meanings = {nominal_weight: "nominal: " + describe(nominal.alphas_mz, nominal.scale)}
    variations: dict[str, Variation] = {}
    seen: dict[tuple[float, float, int | None], str] = {}
    seen[nominal.alphas_mz, nominal.scale, None] = "the nominal"
    for name, stated in readings.items():
        if (
            isinstance(stated, StatedCoupling)
            and stated.pdf == -1
            and answers.get("unnamed_alphas")
        ):
            stated = _UNNAMED
        elif (
            isinstance(stated, StatedCoupling)
            and stated.pdf not in own_pdfs
            and not answers["lepton_beams"]
        ):
            stated = "varies the PDFs too"
        if isinstance(stated, str):
            meanings[name] = f"skipped: {stated}"
            continue
        # Sherpa's factor takes the place of the nominal's; the others' multiplies it.
        scale = stated.scale or 1.0
        scale *= 1.0 if settings.generator.startswith("sherpa") else nominal.scale
        pdf = None if stated.pdf in own_pdfs else stated.pdf
        key = (stated.alphas_mz or nominal.alphas_mz, scale, pdf)
        if key in seen:
            meanings[name] = f"skipped: the same as {seen[key]}"
            continue
        try:
            variations[name] = _variation(nominal, curves, *key)
        except NnrwError as error:
            if name in settings.section("variations"):
                raise settings.error(f"variations: {name}: {error}") from None
            meanings[name] = f"skipped: {error}"
            continue
        seen[key] = name
        meanings[name] = describe(*key[:2]) if pdf is None else f"LHAPDF {pdf}, mu^2 x {scale:g}"

    plan = Plan(
        {"": PlannedFolder(replace(nominal, variations=variations), list(streams))},
        f"{GENERATORS[settings.generator].label}: {len(variations)} variation(s) "
        f"in {len(streams)} job(s)",
        [(name or "(no name)", meaning) for name, meaning in meanings.items()],
    )
    if not variations:
        raise NnrwError(f"{first}: holds no variation of the shower's coupling\n{plan}")
    if len(variations) > MAX_VARIATIONS:
        raise NnrwError(f"{first}: holds more than the limit of {MAX_VARIATIONS} variations")
    for path, found in streams.items():
        for name in {nominal_weight, *variations}.difference(found):
            raise NnrwError(f"{path}: lacks the weight {name!r}, which other files have")
    return plan


def _nominal_weight(names: list[str], settings: Settings) -> str:
    if (name := settings.nominal or "") in names:
        return name
    cause = f"the files have no weight {name!r}" if name else "every weight has a name"
    shown = ", ".join(map(repr, names[:20]))
    raise settings.error(f"{cause}; set `nominal:` in the settings file to one of {shown}")


def _readings(names: list[str], settings: Settings) -> dict[str, StatedCoupling | str]:
    readings = {name: read_name(name, settings.generator) for name in names}
    for name, entry in settings.section("variations").items():
        if name not in readings:
            raise settings.error(f"variations: the files have no varied weight {name!r}")
        skip = entry == "skip"
        readings[name] = "as asked" if skip else settings.coupling(f"variations: {name}", entry)
    return readings


def _answers(readings: Mapping[str, StatedCoupling | str], settings: Settings) -> dict[str, Any]:
    pdfs = {stated.pdf or 0 for stated in readings.values() if isinstance(stated, StatedCoupling)}
    open_roles = {"lepton_beams": max(pdfs, default=0) > 0, "unnamed_alphas": -1 in pdfs}
    labels = [name for name, reading in readings.items() if reading == UNKNOWN][:20]
    more = [f"#   {json.dumps(name)}: {{mu_factor: 2}}" for name in labels]
    if more:
        more.insert(
            0, "# variations:  # mu_factor multiplies mu, scale mu^2; or alphas_mz; or skip"
        )
    answers = settings.answers([role for role in FOR_SOME_NAMES if not open_roles[role]], more)
    if answers.get("reweighted") == 0:
        raise settings.error("with CSS_REWEIGHT 0 no weight varies the shower")
    return answers


def _own_pdfs(
    readings: Mapping[str, StatedCoupling | str], answers: Mapping[str, Any]
) -> set[int | None]:
    """Return what stands for the nominal's PDF set, or for none, in a name."""
    own = {None, -1, 0, int(answers.get("pdf", 0))}
    if not answers.get("pdf") and not answers.get("lepton_beams", True):
        # The beams have a PDF although alphaS doesn't come from it.
        counts = Counter(
            stated.pdf for stated in readings.values() if isinstance(stated, StatedCoupling)
        )
        own.update(pdf for pdf, _ in counts.most_common(1))
    return own


def _variation(
    nominal: Couplings, curves: Curves, alphas_mz: float, scale: float, pdf: int | None
) -> Variation:
    if pdf is not None:
        return Variation(curves.q_acc_of(lhapdf_alphas(str(pdf)), scale))
    own_running, _, nominal_set = nominal.shower.running.partition(":")
    if nominal_set and alphas_mz != nominal.alphas_mz:
        # Sherpa leaves the set for its own running, so this curve is off the nominal's family.
        shower = replace(nominal.shower, running=own_running)
        varied = nominal.mu2 > shower.reweight_cutoff
        q_acc = np.ones_like(nominal.mu2)
        q_acc[varied] = coupling(shower, nominal.mu2[varied], alphas_mz, scale)
        q_acc[varied] /= nominal.coupling[varied]
        return Variation(q_acc)
    return Variation(curves.q_acc(alphas_mz, scale), alphas_mz, scale)
