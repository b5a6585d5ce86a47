"""Writing YODA files: bands, and jobs laid out as Rivet lays them out."""

import gzip
import io
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.output import HEAD_BYTES, PathLike, replacing
from nnrw.histograms.error_names import STATS
from nnrw.histograms.jobs import Count
from nnrw.histograms.observables import CONTINUOUS, Observable
from nnrw.histograms.yoda_io.file import BANDS_MARK
from nnrw.histograms.yoda_io.library import yoda_library
from nnrw.histograms.yoda_io.paths import EVENT_COUNT, RAW, join_weight

# YODA writes annotations into YAML as they are, and keeps the quotes of those that it reads.
_QUOTED = re.compile(r"""("([^"\\\n]|\\.)*"|'([^'\n]|'')*'|\[[-\w\s.,+]*\])""")
_NEEDS_QUOTES = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@`\s]|: | #|[:\s]$|[\x00-\x1f]""")


def _yaml_text(text: str) -> str:
    if _QUOTED.fullmatch(text) or not _NEEDS_QUOTES.search(text):
        return text
    return json.dumps(text, ensure_ascii=False)


def _labelled(item: Any, annotations: Mapping[str, str]) -> Any:
    for key, text in {**annotations, "WriterDoublePrecision": "1"}.items():
        item.setAnnotation(key, _yaml_text(text))
    return item


def band_object(
    observable: Observable,
    weight: str,
    value: Array,
    errors: Mapping[str, tuple[Array, Array]],
    annotations: Mapping[str, str],
) -> Any:
    """Return an estimate that `rivet-mkhtml` draws as a band.

    `errors` holds each source's signed shifts, down and up.
    """
    library, binning = yoda_library(), observable.binning
    path = join_weight(observable.path, weight)
    if binning.kinds:
        axes = [
            [float(edge) for edge in edges] if kind == CONTINUOUS else list(edges)
            for kind, edges in zip(binning.kinds, binning.edges, strict=True)
        ]
        estimate = getattr(library, f"BinnedEstimate{len(axes)}D")(*axes, path)
        estimate.maskBins(list(binning.masked))
        bins = [estimate.bin(slot) for slot in binning.slots.tolist()]
    else:
        estimate = library.Estimate0D(path)
        bins = [estimate]
    for item, central in zip(bins, value.tolist(), strict=True):
        item.setVal(central)
    for source, (down, up) in errors.items():
        for index in np.flatnonzero(np.isfinite(value)).tolist():
            bins[index].setErr((down[index], up[index]), source)
    marks = dict([BANDS_MARK, ("ErrorBand", "1")])
    return _labelled(estimate, {**observable.annotations, **annotations, **marks})


def normalised_histogram_objects(
    observable: Observable, streams: Sequence[str], moments: Array
) -> list[Any]:
    """Return a 1D histogram of unit area, flow bins included, and its raw twin, in each stream.

    `moments` is (streams, slots, 5): sumW, sumWX, sumW2, sumWX2 and numEntries.
    """
    edges = [float(edge) for edge in observable.binning.edges[0]]
    items = []
    for stream, content in zip(streams, moments, strict=True):
        path = join_weight(observable.path, stream)
        raw = yoda_library().Histo1D(edges, RAW + path)
        raw.deserializeContent(content.ravel().tolist())
        scaled = raw.clone()
        if scaled.integral():
            scaled.normalize()
        finalised = scaled.mkEstimate(path, STATS)
        items += [_labelled(item, observable.annotations) for item in (finalised, raw)]
    return items


def event_count_objects(streams: Sequence[str], events: Count) -> list[Any]:
    """Return Rivet's event counter for each stream."""
    counters = []
    for stream, sumw, sumw2 in zip(streams, events.sumw, events.sumw2, strict=True):
        counter = yoda_library().Counter(join_weight(RAW + EVENT_COUNT, stream))
        counter.deserializeContent([sumw, sumw2, events.entries])
        counters.append(_labelled(counter, {}))
    return counters


def write_objects(items: Iterable[Any], path: PathLike) -> None:
    """Write a `.yoda` or `.yoda.gz` file, whole or not at all, one object at a time."""
    library = yoda_library()
    # YODA has one writer, which goes on compressing after a `.gz` file until it gets another name.
    library.writeYODA([], os.devnull)
    with replacing(path) as draft, _opened(draft, "wb") as stream:
        for item in items:
            text = io.StringIO()  # the library would not report a failed write to a file
            library.writeYODA([item], text)
            stream.write(text.getvalue().encode())


def holds_only_bands(file: Path) -> bool:
    """Whether each object of a YODA file carries the mark of `band_object`."""
    mark, marked = "{}: {}".format(*BANDS_MARK).encode(), False
    with _opened(file, "rb") as stream:
        for line in iter(partial(stream.readline, HEAD_BYTES), b""):
            if line.startswith((b"BEGIN ", b"# BEGIN ")):
                marked = False
            elif line.startswith(mark):
                marked = True
            elif line.startswith((b"END ", b"# END ")) and not marked:
                return False
    return marked


def _opened(file: Path, mode: str) -> Any:
    if file.suffix == ".gz":  # at zlib's usual level, and undated so that reruns are identical
        return gzip.GzipFile(file, mode, compresslevel=6, mtime=0)
    return file.open(mode)
