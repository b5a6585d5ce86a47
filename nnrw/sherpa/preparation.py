"""The part of a run folder that all jobs share: libraries, card and integration."""

import math
import shutil
from contextlib import closing
from pathlib import Path

from nnrw.base.drafts import clear_abandoned
from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike, check_output, replacing
from nnrw.base.progress import progress_bar
from nnrw.inputs.couplings import ALPHAS, ME_SCALE, SCALE, Couplings
from nnrw.inputs.couplings_file import COUPLINGS_NAME, read_couplings, write_couplings
from nnrw.runs.coupling_checks import check_parameters
from nnrw.runs.run_folder import SHERPA_FOLDER, folder_couplings
from nnrw.sherpa.amegic import build_amegic_libraries
from nnrw.sherpa.build import first_wins, install_libraries
from nnrw.sherpa.cards import Card
from nnrw.sherpa.identity import IDENTITY_NAME, check_identity, write_identity
from nnrw.sherpa.process import run_tasks, sherpa_task
from nnrw.sherpa.setup import Setup

LOGS = "logs"
YODA_NAME = "events.yoda"
"""Not compressed, because Rivet would do that object by object, slowly and poorly."""
_SIZE_NAME = "job_bytes"
_TRIAL_EVENTS = 100
"""Made after the integration, so that a fault of the events shows before any job starts."""
_SAME_VALUE = 1e-6
"""Relative: what Sherpa makes of a parameter on its way from the card to the hook."""


def prepare(setup: Setup, folder: PathLike) -> Path:
    """Build, integrate and write couplings.yaml, unless done. Return the prepared subfolder."""
    folder = Path(folder)
    check_output(folder, folder=True)
    setup.identity  # noqa: B018  (a bad card or installation should leave no folder behind)
    prepared = folder / SHERPA_FOLDER
    # Results are looked for first: whoever wrote one has by then made the prepared folder.
    results = [folder / COUPLINGS_NAME, *folder.glob("*.yoda*"), prepared]
    if any(map(Path.exists, results)) and not (prepared / IDENTITY_NAME).exists():
        raise NnrwError(f"{folder}: holds results that `nnrw run` did not make; choose another")
    clear_abandoned(folder)
    if not prepared.exists():
        setup.note_overridden_cutoff()
        with first_wins(prepared) as draft:
            install_libraries(setup.installation, setup.analysis_sources, draft)
            card = _checked_card(setup, draft, folder / LOGS / "check.log")
            _start_sherpa(setup, card, draft, folder / LOGS / "integration.log", _TRIAL_EVENTS)
            (draft / _SIZE_NAME).write_text(
                str((draft / YODA_NAME).stat().st_size), encoding="ascii"
            )
            (draft / YODA_NAME).unlink()
            write_couplings(folder_couplings(draft), draft / COUPLINGS_NAME)
            write_identity(setup, draft)
    couplings = read_couplings(prepared / COUPLINGS_NAME)
    check_identity(setup, prepared, couplings.varies_matrix_element)
    _check_is_as_asked(setup, couplings)
    if not (folder / COUPLINGS_NAME).exists():
        with replacing(folder / COUPLINGS_NAME) as copy:
            shutil.copyfile(prepared / COUPLINGS_NAME, copy)
    return prepared


def job_bytes(prepared: Path) -> int:
    """Return the size of a job's file, unpacked, or 0 for a folder that did not note it."""
    note = prepared / _SIZE_NAME
    return int(note.read_text(encoding="ascii")) if note.exists() else 0


def hook_variables(setup: Setup, only_check: bool = False) -> dict[str, str]:
    """Return the environment variables that steer the hooks."""
    own = {"NNRW_THRUST", *(source.stem for source in setup.analysis_sources)}
    # Loading all of Rivet's stock analyses would be two thirds of a job's start.
    plugins = {"RIVET_ANALYSIS_PLUGINS": " ".join(f"./Rivet{name}.so" for name in sorted(own))}
    return {
        **(plugins if own.issuperset(setup.analysis_names) else {}),
        "NNRW_ANALYSES": " ".join(setup.analysis_names),
        "NNRW_YODA": YODA_NAME,
        "NNRW_COUPLINGS": COUPLINGS_NAME,
        "NNRW_ONLY_CHECK": "1" if only_check else "",
    }


def _checked_card(setup: Setup, draft: Path, log: Path) -> Card:
    """Return the card to run, after starting Sherpa on it without integrating."""
    card = setup.final_card()
    couplings = _start_sherpa(setup, card, draft, log)
    if (whole := setup.final_card(couplings.varies_matrix_element)).text() != card.text():
        couplings = _start_sherpa(setup, whole, draft, log)
    _check_is_as_asked(setup, couplings)
    check_parameters(str(setup.card), couplings)
    return whole


def _check_is_as_asked(setup: Setup, used: Couplings) -> None:
    if setup.alphas_mz and not math.isclose(setup.alphas_mz, used.alphas_mz, rel_tol=_SAME_VALUE):
        switch = "ALPHAS: USE_PDF" if setup.installation.major == 3 else "USE_PDF_ALPHAS"
        raise NnrwError(
            f"{setup.card}: Sherpa runs it at {ALPHAS.stated(used.alphas_mz)}, not "
            f"{setup.alphas_mz:g}, because it takes alphaS from a PDF set; remove {switch}, "
            "or name a set with that value"
        )
    if setup.scale and not math.isclose(setup.scale, used.scale, rel_tol=_SAME_VALUE):
        raise NnrwError(
            f"{setup.card}: Sherpa runs it with the {SCALE.label} {used.scale:g}, not "
            f"{setup.scale:g}, because RENORMALIZATION_SCALE_FACTOR and SCALE_FACTOR multiply the "
            "shower's; remove them"
        )
    if setup.me_scale and not used.varies_matrix_element:
        raise NnrwError(
            f"{setup.card}: has no {ME_SCALE.label}, which takes Sherpa 3 and a process with a "
            "power of alphaS"
        )


def _start_sherpa(setup: Setup, card: Card, draft: Path, log: Path, events: int = 0) -> Couplings:
    """Return the couplings that the hook finds. Without events, nothing is integrated."""
    text = card.text() if events else card.without_integration().text()
    (draft / card.file_name).write_text(text, encoding="utf-8")
    (draft / COUPLINGS_NAME).unlink(missing_ok=True)
    variables = hook_variables(setup, only_check=not events)
    settings, product = {"EVENTS": events or 1}, YODA_NAME if events else COUPLINGS_NAME

    def run() -> None:
        task = sherpa_task(
            setup.installation, draft, settings, variables, log, setup.timeout, product
        )
        with progress_bar(events, log.stem, "event") as bar, closing(task):
            for step in run_tasks([task]):
                bar.update(step)

    try:
        try:
            run()
        except NnrwError:
            if not build_amegic_libraries(setup.installation, draft):
                raise
            run()
    except NnrwError as error:
        raise NnrwError(f"{setup.card}: {error}") from None
    return read_couplings(draft / COUPLINGS_NAME)
