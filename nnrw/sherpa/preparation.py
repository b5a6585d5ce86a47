"""The part of a run folder that all jobs share: libraries, card, tables and integration."""

import json
import shutil
from contextlib import closing
from pathlib import Path

from nnrw.errors import NnrwError
from nnrw.files.couplings_file import COUPLINGS_NAME, read_couplings
from nnrw.files.output import PathLike, check_output, replacing
from nnrw.files.yaml_file import read_yaml
from nnrw.progress import progress_bar
from nnrw.sherpa.build import first_wins, install_libraries
from nnrw.sherpa.cards import Card
from nnrw.sherpa.process import run_tasks, sherpa_task
from nnrw.sherpa.setup import Setup
from nnrw.sherpa.tables import write_tables

PREPARED = "sherpa"
LOGS = "logs"
YODA_NAME = "events.yoda.gz"
_IDENTITY = "setup.json"
_TRIAL_EVENTS = 100


def prepare(setup: Setup, folder: PathLike) -> Path:
    """Build, integrate and write couplings.yaml, unless done. Return the prepared subfolder."""
    folder = Path(folder)
    check_output(folder, folder=True)
    identity = setup.identity
    prepared = folder / PREPARED
    # Results are looked for first: whoever wrote one has by then made the prepared folder.
    results = [folder / COUPLINGS_NAME, *folder.glob("*.yoda*"), prepared]
    if any(map(Path.exists, results)) and not (prepared / _IDENTITY).exists():
        raise NnrwError(f"{folder}: holds results that `nnrw run` did not make; choose another")
    if not prepared.exists():
        setup.note_overridden_cutoff()
        with first_wins(prepared) as draft:
            install_libraries(setup.installation, setup.analysis_sources, draft)
            _complete_card(setup, draft, folder / LOGS)
            (draft / _IDENTITY).write_text(json.dumps(identity, indent=1), encoding="utf-8")
    recorded = read_yaml(prepared / _IDENTITY)
    for what, value in identity.items():
        if recorded.get(what) != value:
            raise NnrwError(
                f"{folder}: was made with another {what} ({recorded.get(what)}, not {value}); "
                "choose another folder"
            )
    if not (folder / COUPLINGS_NAME).exists():
        with replacing(folder / COUPLINGS_NAME) as copy:
            shutil.copyfile(prepared / COUPLINGS_NAME, copy)
    return prepared


def hook_variables(setup: Setup) -> dict[str, str]:
    """Return the environment variables that steer the hooks."""
    return {
        "NNRW_ANALYSES": " ".join(setup.analysis_names),
        "NNRW_YODA": YODA_NAME,
        "NNRW_COUPLINGS": COUPLINGS_NAME,
    }


def _complete_card(setup: Setup, draft: Path, logs: Path) -> None:
    """Integrate, fit the variations to the nominal coupling, and try them on a few events."""
    nominal = setup.edited_card()
    nominal.remove_variations()
    _try_card(setup, nominal, draft, logs / "integration.log")
    couplings = read_couplings(draft / COUPLINGS_NAME)
    card = setup.edited_card()
    if setup.chosen_variations == "designed":
        card.add_variations(setup.design.points(couplings.alphas_mz), len(setup.design.curves))
    if card.text() != nominal.text():
        write_tables(card, couplings, setup.design.curves, draft)
        _try_card(setup, card, draft, logs / "variations.log")


def _try_card(setup: Setup, card: Card, draft: Path, log: Path) -> None:
    (draft / card.file_name).write_text(card.text(), encoding="utf-8")
    settings = {"EVENTS": _TRIAL_EVENTS}
    task = sherpa_task(
        setup.installation, draft, settings, hook_variables(setup), log, setup.timeout
    )
    try:
        with progress_bar(_TRIAL_EVENTS, log.stem, "event") as bar, closing(task):
            for events in run_tasks([task]):
                bar.update(events)
    except NnrwError as error:
        raise NnrwError(f"{setup.card}: {error}") from None
    (draft / YODA_NAME).unlink()
