"""Whether a command continues the run that a folder was prepared for."""

import json
import re
import tempfile
from pathlib import Path

from nnrw.base.errors import NnrwError
from nnrw.base.schema import checked
from nnrw.base.yaml_file import read_yaml
from nnrw.histograms.analysis_names import current_name
from nnrw.inputs.run_setup import RunSetup
from nnrw.runs.sherpa_card import card_settings
from nnrw.runs.sherpa_setup import DEFAULTS, read_report, without_equivalents
from nnrw.sherpa.cards import Card
from nnrw.sherpa.setup import Setup

IDENTITY_NAME = "setup.json"


def write_identity(setup: Setup, prepared: Path) -> None:
    """Note what the folder is prepared for."""
    (prepared / IDENTITY_NAME).write_text(json.dumps(setup.identity, indent=1), encoding="utf-8")


def recorded_identity(prepared: Path) -> dict[str, str]:
    """Return it as the first command spelled it, which the jobs' seeds depend on."""
    file = prepared / IDENTITY_NAME
    return checked(read_yaml(file), dict[str, str], str(file))


def check_identity(setup: Setup, prepared: Path, matrix_element: bool) -> None:
    """Refuse a command that asks for another run."""
    recorded = recorded_identity(prepared)
    # The card comes last, because most other changes show in it too.
    for what in sorted(setup.identity | recorded, key=lambda what: what == "card"):
        before, value = (one.get(what, "the default") for one in (recorded, setup.identity))
        if before == value or _names(before) == _names(value):
            continue
        cause: str | None = f"{before}, not {value}"
        if what == "card":
            card = setup.final_card(matrix_element)
            cause = _card_difference(card, prepared, setup.installation.major)
        if cause:
            raise NnrwError(
                f"{prepared.parent}: was made with another {what} ({cause}); choose another folder"
            )


def _names(text: str) -> set[str]:
    return set(current_name(text).split())


def _card_difference(card: Card, prepared: Path, major: int) -> str | None:
    """Name a setting that the card changes, unless it only spells them in other ways."""
    defaults = DEFAULTS[major] | read_report(prepared)[2]
    # Of Sherpa's own Rivet interface only the list of analyses is used, which is compared apart.
    # The integration is done, whatever effort is asked for now.
    ignored = r"RIVET:|\(analysis\)|PSI:"
    if any(prepared.glob("NNRW_*/*.info")):  # it goes on with the first release's hook and sets
        ignored += r"|\w*(VARIATION|REWEIGHT)(S|_ALPHAS|_SPLITTING|$)|USE_PDF_ALPHAS"

    def settings(path: Path) -> dict[str, str]:
        found = without_equivalents(card_settings(path, major), defaults)
        return {key: value for key, value in found.items() if not re.match(ignored, key)}

    with tempfile.TemporaryDirectory() as scratch:
        asked = Path(scratch, card.file_name)
        asked.write_text(card.text(), encoding="utf-8")
        before, now = settings(prepared / card.file_name), settings(asked)
    differences = RunSetup(settings=before, defaults=defaults).differences(RunSetup(settings=now))
    return next((f"{name} was {old}, not {new}" for name, old, new in differences), None)
