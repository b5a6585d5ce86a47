"""The shower variation that a weight's name stands for."""

import re
from collections.abc import Iterable

from nnrw.existing.plan import StatedCoupling, squared

UNKNOWN = "not understood; if it varies the shower's coupling, list it under `variations`"
BOOKKEEPING = "bookkeeping"
MATRIX_ELEMENT = "varies the matrix element only"
MORE_THAN_COUPLING = "varies more than the final-state shower's coupling"

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_BOOKKEEPING = re.compile(
    r"(EXTRA|IRREG)__.*|MEWeight|NTrials|WeightNormalisation|UserHook|Reweight_Type"
)
_SHERPA2 = re.compile(
    rf"(?P<me>ME_ONLY_)?MUR(?P<mur>{_NUMBER})_MUF(?P<muf>{_NUMBER})_PDF(?P<pdf>-?\d+)"
    rf"(?P<more>_.*?)??(?:_PSMUR(?P<psmur>{_NUMBER})_PSMUF(?P<psmuf>{_NUMBER}))?"
)
_SHERPA3 = re.compile(rf"(?:ME[.:_])?MUR={_NUMBER}(?:__.*)?")
_SHERPA3_PART = re.compile(rf"(ME[.:_])?(MUR|MUF|LHAPDF|ASMZ)=({_NUMBER})")
_PYTHIA_KEY = re.compile(rf"([fi]sr(?:[.:][a-z0-9]+)+?)\s*=\s*({_NUMBER})", re.IGNORECASE)


def generator_of(names: Iterable[str]) -> str | None:
    """Return the generator whose spelling the names have, if there is just one."""
    spellings = {"sherpa2": _SHERPA2.fullmatch, "sherpa3": _SHERPA3.fullmatch}
    found = {
        generator
        for name in names
        for generator, matches in {**spellings, "pythia8": _PYTHIA_KEY.search}.items()
        if matches(name)
    }
    return found.pop() if len(found) == 1 else None


def read_name(name: str, generator: str) -> StatedCoupling | str:
    """Return the variation, or why the stream is not one."""
    if _BOOKKEEPING.fullmatch(name):
        return BOOKKEEPING
    readers = {"sherpa2": _sherpa2, "sherpa3": _sherpa3, "pythia8": _pythia8}
    return readers[generator](name) if generator in readers else UNKNOWN


def _sherpa2(name: str) -> StatedCoupling | str:
    if not (found := _SHERPA2.fullmatch(name)):
        return UNKNOWN
    if found["me"] or (not found["psmur"] and (float(found["mur"]), float(found["muf"])) != (1, 1)):
        return MATRIX_ELEMENT
    mu = float(found["psmur"] or 1)
    if mu == 1 != float(found["mur"]):
        return MATRIX_ELEMENT
    others = {float(found["muf"]), float(found["psmuf"] or 1)}
    if found["more"] or others != {1} or float(found["mur"]) != mu:
        return MORE_THAN_COUPLING
    return StatedCoupling(scale=squared(mu), pdf=int(found["pdf"]))


def _sherpa3(name: str) -> StatedCoupling | str:
    if not _SHERPA3.fullmatch(name):
        return UNKNOWN
    parts = [_SHERPA3_PART.fullmatch(part) for part in name.split("__")]
    values = {part[2]: float(part[3]) for part in parts if part}
    held_back = {part[2] for part in parts if part and part[1]}
    if held_back - {"MUR", "MUF"} or ("MUR" in held_back and values["MUR"] != 1):
        return MATRIX_ELEMENT
    if not all(parts) or values.get("MUF", 1) != 1:
        return MORE_THAN_COUPLING
    return StatedCoupling(values.get("ASMZ"), squared(values["MUR"]), int(values.get("LHAPDF", -1)))


def _pythia8(name: str) -> StatedCoupling | str:
    values = {key.lower().replace(".", ":"): float(v) for key, v in _PYTHIA_KEY.findall(name)}
    if not values or _PYTHIA_KEY.sub("", name).removeprefix("AUX").strip("_,; "):
        return UNKNOWN
    mu = values.pop("fsr:murfac", 1.0)
    neutral = (value == (1 if key.endswith("murfac") else 0) for key, value in values.items())
    if not all(neutral) or any("pdf" in key for key in values):
        if any(key.startswith("fsr") and key.endswith("murfac") for key in values):
            return "varies only some of the final-state splittings"
        return MORE_THAN_COUPLING if mu != 1 else "does not vary the final-state shower's coupling"
    return StatedCoupling(scale=squared(mu))
