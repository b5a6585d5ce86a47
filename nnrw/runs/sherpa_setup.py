"""The set-up of a Sherpa run, from its card and from the settings report that Sherpa 3 writes."""

import re
from pathlib import Path

from nnrw.inputs.run_setup import Level, RunSetup
from nnrw.runs.sherpa_card import CARD_NAMES, card_settings, spelled_once

REPORT = Path("Settings_Report", "Settings_Report.md")

_SHOWER = "(SHOWER:|CSS_)"
_COUPLING = (
    r"ALPHAS\(MZ\)|ALPHAS[:_].*|(ORDER|THRESHOLD|USE_PDF)_ALPHAS|RENORMALIZATION_SCALE_FACTOR",
    f"{_SHOWER}(SCALE_FACTOR|KFACTOR_SCHEME|SCALE_VARIATION_SCHEME|FS_AS_FAC|ALPHAS_FREEZE_MODE)",
)
_WEIGHTS = (
    r"\w*VARIATIONS(_INCLUDE_CV|:.*)?|PDF_VARIATION_\w+|NNRW_OVERESTIMATE",
    rf"{_SHOWER}?(MAX_)?REWEIGHT\w*",
)
_EVENTS_AND_SEEDS = (r"EVENTS|TIMEOUT|RANDOM_SEED\d?|(EVENT|MPI)_SEED_\w+",)
_INTEGRATION = (r"(.*:)?(?i:(INTEGRATION_|ABS_)?ERROR)|FINISH_OPTIMIZATION|PSI[:_].*",)
_OUTPUT = (
    r"\w*OUTPUT\w*(:.*)?|LOG_FILE|BATCH_MODE|PRETTY_PRINT|EVENT_DISPLAY_INTERVAL|MSG_LIMIT",
    r"(GENERATE_)?RESULT_DIRECTORY|EVT_FILE_PATH|FILE_SIZE|(HEPMC|PRINT|SHOW|RLIMIT)_\w+",
    r"ANALYSIS(:.*)?|RIVET:.*|\(analysis\)|RUNDATA|CHECK_SETTINGS",
)
_OWN_HOOKS = re.compile(r"\bNNRW(Couplings|Rivet)\b")
_NOT_SETUP = re.compile("|".join(_COUPLING + _WEIGHTS + _EVENTS_AND_SEEDS + _INTEGRATION + _OUTPUT))
"""Any other setting counts. The coupling's are left to the curve in `couplings.yaml`."""

_COMMON = {
    "SHOWER_GENERATOR": "CSS",
    "FRAGMENTATION": "Ahadic",
    "MODEL": "SM",
    "BEAM_REMNANTS": "1",
    "EVENT_GENERATION_MODE": "PartiallyUnweighted",
}
_CSS = {
    "FS_PT2MIN": "1",
    "IS_PT2MIN": "2",
    "KIN_SCHEME": "1",
    "MASS_THRESHOLD": "0",
    "EW_MODE": "0",
}
_CSS2 = _CSS | {"EVOLUTION_SCHEME": "1", "SCALE_SCHEME": "0", "IS_AS_FAC": "0.5"}
_CSS3 = _CSS | {"EVOLUTION_SCHEME": "3030", "SCALE_SCHEME": "14", "IS_AS_FAC": "0.25"}
DEFAULTS = {
    2: {**_COMMON, **{f"CSS_{key}": value for key, value in _CSS2.items()}, "ME_QED": "1"},
    3: {
        **_COMMON,
        **{f"SHOWER:{key}": value for key, value in _CSS3.items()},
        "ME_QED:ENABLED": "1",
        "HARD_DECAYS:Enabled": "0",
    },
}
"""Those that cards often spell out, for a card with no report."""


def read_setup(folder: Path, major: int) -> RunSetup:
    """Return what a folder that Sherpa 2 or 3 worked in tells of the set-up."""
    card = folder / CARD_NAMES[major]
    if not card.is_file():
        return RunSetup()
    settings = card_settings(card, major)
    given, unchanged, defaults = read_report(folder)
    settings |= {key: unchanged[key] for key in settings if key in unchanged} | given
    defaults = DEFAULTS[major] | defaults
    level: Level = "parton" if settings.get("FRAGMENTATION") == "0" else "hadron"
    ids = [settings.get(f"BEAM_{beam}", "") for beam in (1, 2)]
    beams = tuple(sorted(map(int, ids))) if re.fullmatch(r"-?\d+ -?\d+", " ".join(ids)) else None
    if beams and max(map(abs, beams)) <= 16:  # leptons have no multiple interactions
        settings.pop("MI_HANDLER", None)
    settings = without_equivalents(settings, defaults)
    counted = {
        key: value for key, value in sorted(settings.items()) if not _NOT_SETUP.fullmatch(key)
    }
    usual = {key: value for key, value in counted.items() if defaults.get(key) == value}
    changed = {key: value for key, value in counted.items() if key not in usual}
    return RunSetup(beams=beams, level=level, settings=changed, defaults=usual)


def read_report(folder: Path) -> tuple[dict[str, str], dict[str, str], dict[str, str]]:
    """Return what Sherpa 3 made of the user's changes, what it left alone, and all defaults."""
    report = folder / REPORT
    text = report.read_text(encoding="utf-8", errors="replace") if report.is_file() else ""
    given, unchanged, defaults = {}, {}, {}
    # A row is a name and a default. If the value is another, it ends in the card's, the command
    # line's and the final one. Several lines in a cell are several values.
    for line in text.replace("\\", "").splitlines():
        if line.endswith("|  |") and "<br" not in line:
            key, default, *sources = map(str.strip, line.split("|")[:-2])
            defaults[key] = default
            if not sources:
                unchanged[key] = default
            elif any(sources[-3:-1]):
                given[key] = sources[-1]
    return spelled_once(given), spelled_once(unchanged), spelled_once(defaults)


def without_equivalents(settings: dict[str, str], defaults: dict[str, str]) -> dict[str, str]:
    """Take nnrw's hooks off a card, and spell alike the scale schemes that give the same events."""
    result = dict(settings)
    for key in settings.keys() & {"USERHOOK", "USERHOOKS"}:
        result[key] = " ".join(_OWN_HOOKS.sub("", settings[key]).split()) or "0"
        if result[key] == "0":
            del result[key]
    # The lowest bit picks the scale of g -> qq: the evolution variable, or the pair's mass. With
    # the final-state schemes 3 and 30 these are one.
    scheme, evolution = "SHOWER:SCALE_SCHEME", (defaults | settings).get("SHOWER:EVOLUTION_SCHEME")
    if result.get(scheme, "").isdigit() and f"0{evolution}".endswith(("03", "30")):
        result[scheme] = str(int(result[scheme]) & ~1)
    return result
