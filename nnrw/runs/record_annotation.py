"""A job's record in its YODA file.

It is an annotation of the event counter. Nothing plots or models that, and `rivet-merge` passes on
the first job's, whose events the merged file does hold.
"""

import json
import math
import re
from typing import Any

import msgspec
import yaml

from nnrw.base.errors import NnrwError
from nnrw.base.schema import checked
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.objects import annotations_of
from nnrw.histograms.yoda_io.paths import BEAMS, EVENT_COUNT, RAW
from nnrw.inputs.couplings_file import setup_from_mapping, setup_to_mapping
from nnrw.inputs.run_setup import RunSetup
from nnrw.runs.job_records import JobRecord

ANNOTATION = "NnrwRecord"
COUNTER = RAW + EVENT_COUNT


class _Stored(msgspec.Struct):
    """A `JobRecord` as JSON. Unknown keys pass, so that a later version may add some."""

    setup: Any
    coupling: dict[str, list[float]]
    seed: str | None


def read_record(file: YodaFile) -> JobRecord:
    """Return the file's record, or else the beams and energy that Rivet 4 notes."""
    text = annotations_of(*file.objects([COUNTER])).get(ANNOTATION) if COUNTER in file else None
    if text is None:
        return JobRecord(_rivet_setup(file))
    try:
        stored = checked(json.loads(checked(yaml.load(text, yaml.CSafeLoader), str)), _Stored)
        return JobRecord(setup_from_mapping(stored.setup), stored.coupling, stored.seed)
    except (NnrwError, yaml.YAMLError, ValueError) as error:
        cause = error if isinstance(error, NnrwError) else "it is not quoted JSON"
        raise NnrwError(f"{file.path}: its {ANNOTATION} annotation is damaged ({cause})") from error


def annotate(counter: Any, record: JobRecord) -> None:
    """Put the record on the nominal's raw event counter, before that is written."""
    counter.setAnnotation(ANNOTATION, _annotation(record))


def with_record(text: bytes, record: JobRecord) -> bytes:
    """Return the text of a file that Rivet wrote, with the record and no other change."""
    path = f"\nPath: {COUNTER}\n"
    return text.replace(path.encode(), f"{path}{ANNOTATION}: {_annotation(record)}\n".encode(), 1)


def _annotation(record: JobRecord) -> str:
    content = {**vars(record), "setup": setup_to_mapping(record.setup)}
    # YODA parses annotations as YAML and writes them anew, which only a quoted string survives.
    return "'{}'".format(json.dumps(content).replace("'", "''"))


def _rivet_setup(file: YodaFile) -> RunSetup:
    if BEAMS not in file:
        return RunSetup()
    (beams,) = file.objects([BEAMS], annotated=False)
    # The labels end in the PDG ID, as in `BEAM1(-11)`, and the values are the momenta along z.
    ids = [found[0] for edge in beams.xEdges() if (found := re.findall(r"(-?\d+)\)?$", str(edge)))]
    momenta = [item.val() for item in beams.bins()]
    if len(ids) != 2 or not math.prod(momenta) < 0:
        return RunSetup()
    energy = float(f"{2 * math.sqrt(-math.prod(momenta)):.6g}")
    return RunSetup(beams=tuple(sorted(map(int, ids))), energy=energy)
