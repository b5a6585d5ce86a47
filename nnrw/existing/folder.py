"""Find the files, work out what they are, and write the run folder."""

import filecmp
import logging
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from nnrw.base.drafts import is_draft
from nnrw.base.errors import NnrwError
from nnrw.base.lists import as_list
from nnrw.base.locks import filling_alone
from nnrw.base.output import PathLike, check_output
from nnrw.base.progress import progress_bar
from nnrw.existing.nominal import MADE_BY
from nnrw.existing.plan import Plan
from nnrw.existing.scan import PARAMS_DAT, read_params_dat, scanned_couplings
from nnrw.existing.separate import listed_couplings, plan_separate
from nnrw.existing.settings import Settings
from nnrw.existing.weights import plan_weights
from nnrw.histograms.yoda_io.file import INPUT_SUFFIXES, YodaFile
from nnrw.histograms.yoda_io.paths import REF, TMP, split_weight
from nnrw.inputs.couplings_file import COUPLINGS_NAME, read_couplings, write_couplings
from nnrw.inputs.run_setup import RunSetup, SetupLedger
from nnrw.runs.record_annotation import read_record


def init_run(
    files: PathLike | Sequence[PathLike], output: PathLike, settings: PathLike | None = None
) -> Plan:
    """Make the run folder `output` from YODA files or folders of them, which stay as they are.

    `settings` is a YAML file. If it lacks something, the error gives the lines to add.
    """
    check_output(output, folder=True)
    stated = Settings(settings)
    streams, recorded = _survey(_find(as_list(files), Path(output)))
    paths = list(streams)
    weighted = any(any(names) for names in streams.values())
    tables = [path.with_name(PARAMS_DAT) for path in paths]
    contents = {table.read_bytes() if table.is_file() else None for table in tables}
    if stated.section("runs"):
        plan = plan_separate(listed_couplings(paths, stated), stated)
    elif len(contents) > 1 or (None not in contents and not weighted):
        plan = plan_separate(scanned_couplings(paths, stated), stated)
    elif weighted:
        plan = plan_weights(streams, stated)
        if None not in contents:
            stated.check_against(read_params_dat(tables[0]), (), tables[0])
    else:
        raise NnrwError(
            f"{paths[0]}: has no weight variations, and no {PARAMS_DAT} beside it. If each "
            "file is a run at its own coupling, list them in a file for --settings, as in\n\n"
            f"runs:\n  {paths[0].name}: {{alphas_mz: 0.118, mu_factor: 1}}"
        )
    for path, names in streams.items():
        if "" not in plan.folders and (stated.nominal or "") not in names:
            raise NnrwError(
                f"{path}: has no nominal stream; name it with `nominal:` in the settings"
            )
    plan = plan.with_setup(stated.setup(recorded))
    _write(plan, Path(output))
    return plan


def _yoda_files(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*.yoda*")
        if path.name.endswith(INPUT_SUFFIXES)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )


def _find(sources: Sequence[PathLike], output: Path) -> list[Path]:
    found: dict[Path, Path] = {}
    for source in map(Path, sources):
        paths = [source]
        if source.is_dir():
            paths = _yoda_files(source)
            if source.resolve() in output.resolve().parents:  # an earlier output is no input
                paths = [path for path in paths if output.resolve() not in path.resolve().parents]
            if not paths:
                raise NnrwError(f"{source}: holds no .yoda or .yoda.gz file")
            for lone in sorted({p.parent for p in source.rglob(PARAMS_DAT)}):
                if all(path.parent != lone for path in paths):
                    logging.getLogger("nnrw").warning("%s has no YODA file, and is left out", lone)
        for path in paths:
            found.setdefault(path.resolve(), path)
    return list(found.values())


def _survey(paths: Sequence[Path]) -> tuple[dict[Path, list[str]], RunSetup]:
    """Check that each file is whole. Return its analyses' weights, and the files' set-up."""
    streams, setups = {}, SetupLedger()
    with progress_bar(len(paths), "reading", "file") as bar:
        for path in paths:
            file = YodaFile(path)
            names = [name for name in file.spans if not name.startswith((REF + "/", TMP + "/"))]
            if file.is_bands() or not names:
                logging.getLogger("nnrw").warning("%s is no generator's output; left out", path)
            else:
                setups.admit(str(path), read_record(file).setup)
                streams[path] = list(dict.fromkeys(split_weight(name)[1] for name in names))
            bar.update()
    if not streams:
        raise NnrwError("none of the files is a generator's output")
    return streams, setups.setup


def _job_names(files: Sequence[Path]) -> list[str]:
    """Keep the files' names where a run folder can, and number them where they clash."""
    names = []
    for file in files:
        stem = file.name.removesuffix(".gz").removesuffix(".yoda").lstrip(".") or "job"
        names.append(stem + (".yoda.gz" if file.suffix == ".gz" else ".yoda"))
    if len(set(names)) == len(names):
        return names
    return [f"{number:04d}-{name}" for number, name in enumerate(names, start=1)]


def _write(plan: Plan, output: Path) -> None:
    copies = {
        Path(subfolder, name): file
        for subfolder, folder in plan.folders.items()
        for name, file in zip(_job_names(folder.files), folder.files, strict=True)
    }
    present = _check_output(output, copies)
    with filling_alone(output, partial(_check_output, output, copies)) as draft:
        for subfolder, folder in plan.folders.items():
            (draft / subfolder).mkdir(exist_ok=True)
            write_couplings(folder.couplings, draft / subfolder / COUPLINGS_NAME)
        for name in copies.keys() - present:
            shutil.copyfile(copies[name], draft / name)


def _check_output(output: Path, copies: dict[Path, Path]) -> list[Path]:
    """Refuse all but an earlier `init` of these files, which may be corrected. List its jobs."""
    present = [path.relative_to(output) for path in _yoda_files(output)]
    for name in present:
        path, source = output / name, copies.get(name)
        if source is None or not (path.samefile(source) or filecmp.cmp(path, source, False)):
            raise NnrwError(f"{output}: already holds {name}; use a new folder")
    for path in output.rglob(COUPLINGS_NAME):
        if not is_draft(path) and not read_couplings(path).generator.endswith(MADE_BY):
            raise NnrwError(f"{path}: was not made by `nnrw init`, and is kept; use a new folder")
    return present
