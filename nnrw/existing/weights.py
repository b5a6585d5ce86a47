"""Files that hold on-the-fly variations as weight streams."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnrw.base.errors import NnrwError
from nnrw.existing.generators import FOR_SOME_NAMES, GENERATORS, shower_of
from nnrw.existing.names import UNKNOWN, generator_of, read_name
from nnrw.existing.plan import Folder, Plan, Point, describe
from nnrw.existing.settings import Settings
from nnrw.inputs.couplings import Couplings, Shower, Variation
from nnrw.inputs.couplings_file import MAX_VARIATIONS
from nnrw.inputs.running import Curves, coupling, lhapdf_alphas
from nnrw.inputs.running.lambda_qcd import FROZEN
from nnrw.inputs.running.lhapdf_set import set_alphas_mz
from nnrw.inputs.running.pythia import lowest_cutoff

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
    nominal = replace(_nominal(answers, settings), nominal_weight=nominal_weight)
    if answers.get("freeze_mode") == 0 and _is_frozen(nominal):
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
    for name, point in readings.items():
        if isinstance(point, Point) and point.pdf == -1 and answers.get("unnamed_alphas"):
            point = _UNNAMED
        elif isinstance(point, Point) and point.pdf not in own_pdfs and not answers["lepton_beams"]:
            point = "varies the PDFs too"
        if isinstance(point, str):
            meanings[name] = f"skipped: {point}"
            continue
        # Sherpa's factor takes the place of the nominal's; the others' multiplies it.
        scale = point.scale or 1.0
        scale *= 1.0 if settings.generator.startswith("sherpa") else nominal.scale
        pdf = None if point.pdf in own_pdfs else point.pdf
        key = (point.alphas_mz or nominal.alphas_mz, scale, pdf)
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
        {"": Folder(replace(nominal, variations=variations), list(streams))},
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


def _readings(names: list[str], settings: Settings) -> dict[str, Point | str]:
    readings = {name: read_name(name, settings.generator) for name in names}
    for name, entry in settings.section("variations").items():
        if name not in readings:
            raise settings.error(f"variations: the files have no varied weight {name!r}")
        skip = entry == "skip"
        readings[name] = "as asked" if skip else settings.point(f"variations: {name}", entry)
    return readings


def _answers(readings: Mapping[str, Point | str], settings: Settings) -> dict[str, Any]:
    pdfs = {point.pdf or 0 for point in readings.values() if isinstance(point, Point)}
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


def _own_pdfs(readings: Mapping[str, Point | str], answers: Mapping[str, Any]) -> set[int | None]:
    """Return what stands for the nominal's PDF set, or for none, in a name."""
    own = {None, -1, 0, int(answers.get("pdf", 0))}
    if not answers.get("pdf") and not answers.get("lepton_beams", True):
        # The beams have a PDF although alphaS doesn't come from it.
        counts = Counter(point.pdf for point in readings.values() if isinstance(point, Point))
        own.update(pdf for pdf, _ in counts.most_common(1))
    return own


def _nominal(answers: Mapping[str, Any], settings: Settings) -> Couplings:
    shower = shower_of(settings.generator, answers)
    alphas_mz, scale = answers["alphas_mz"], answers["scale"]
    if answers.get("pdf"):
        alphas_mz = set_alphas_mz(lhapdf_alphas(f"{answers['pdf']:.0f}"), shower.mz)
    if settings.generator == "pythia8":
        shower = _with_pythias_cutoffs(shower, settings.couplings(shower, 1e3, alphas_mz, scale))
    return settings.couplings(shower, answers["energy"], alphas_mz, scale)


def _with_pythias_cutoffs(shower: Shower, nominal: Couplings) -> Shower:
    """Pythia may raise its cutoff, and gives the reweighting cutoff as a multiple of it."""
    cutoff = max(shower.cutoff_mu2, lowest_cutoff(shower, nominal.alphas_mz, nominal.scale))
    multiple = shower.reweight_cutoff
    return replace(shower, cutoff_mu2=cutoff, reweight_cutoff=cutoff * multiple * (multiple > 1))


def _is_frozen(nominal: Couplings) -> bool:
    """Whether Sherpa's alphaS has reached 1 at the lowest scale that is reweighted."""
    shower = nominal.shower
    lowest = np.array([max(shower.cutoff_mu2, shower.reweight_cutoff)])
    uncapped = replace(shower, running="css2", scale_scheme=0, cutoff_mu2=1e-6)
    return bool(coupling(uncapped, lowest, nominal.alphas_mz, nominal.scale)[0] > FROZEN - 1e-6)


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
