"""A YODA file that is known to be whole, from which chosen objects are parsed.

`yoda.read` returns part of a truncated file without complaint, and can then abort the process. So
the library only ever sees complete BEGIN...END blocks, which also spares it the unwanted ones.
"""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike
from nnrw.histograms.yoda_io.library import yoda_library
from nnrw.histograms.yoda_io.paths import split_weight

SUFFIXES = (".yoda", ".yoda.gz")
INPUT_SUFFIXES = (*SUFFIXES, ".yoda.h5", ".yoda.hdf5")
"""What a search for YODA files must find. `YodaFile` refuses HDF5, and says how to convert it."""
MAX_BYTES = 1 << 30
"""Unpacked. The text is held in memory."""
MAX_OBJECTS = 2_000_000
"""The index takes 250 bytes for each."""
MAX_PARSED_BYTES = 128 << 20
MAX_PARSED_BINS = 1_000_000
"""At a time, which is one histogram in all its streams. YODA needs ten times the text's size."""
BANDS_MARK = ("WrittenBy", "nnrw")

_PIECE_BYTES = 1 << 16
"""gzip allocates a whole piece for each member, of which a file can have thousands."""
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_MARKER = re.compile(rb"\n(?:# ?)?(BEGIN|END) (YODA_\S{1,99}) ?([^\r\n]{0,9999})")
_CONTENT = re.compile(rb"\n[^#\s]")
_SCALED_BY = re.compile(rb"\nScaledBy[:=] *([-+.\deE]+|-?nan|-?inf)\s")
_PATH_ANNOTATION = re.compile(rb"\nPath[:=][^\n]*")


def refuse_hdf5(path: Path) -> None:
    """Name the format if the file is HDF5, whatever its ending, and say how to convert it."""
    with path.open("rb") as file:
        if file.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE:
            raise NnrwError(
                f"{path}: is in YODA's HDF5 format, and nnrw reads the text format; "
                f"convert it with a YODA that has HDF5, by `yodacnv {path.name} "
                f"{path.name.partition('.yoda')[0]}.yoda.gz`, and move the original away"
            )


class YodaFile:
    """The objects of one file, by path."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._text = self._read()
        self.spans: dict[str, tuple[int, int]] = {}
        markers = _MARKER.finditer(self._text)
        for begin in markers:
            name = begin[3].decode(errors="replace").strip()
            end = next(markers, None)
            if end is None or (begin[1], end[1], end[2]) != (b"BEGIN", b"END", begin[2]):
                raise NnrwError(f"{path}: is cut short or damaged inside {name or 'an object'}")
            if name in self.spans:
                raise NnrwError(f"{path}: holds {name} twice; keep each job in a file of its own")
            self.spans[name] = begin.start(), end.end()
            if len(self.spans) > MAX_OBJECTS:
                raise NnrwError(f"{path}: holds more than the limit of {MAX_OBJECTS:,} objects")
        if not self.spans:
            cause = "is empty" if self._text.isspace() else "holds no YODA object"
            raise NnrwError(f"{path}: {cause}")
        if _CONTENT.search(self._text, self.spans[name][1]):
            raise NnrwError(f"{path}: is cut short after {name}")

    def _read(self) -> bytes:
        """Return the text after a newline, so that every line begins with one."""
        if not self.path.is_file():
            raise NnrwError(f"{self.path}: no such file")
        refuse_hdf5(self.path)
        too_large = NnrwError(
            f"{self.path}: is larger than the limit of {MAX_BYTES >> 30} GB, unpacked"
        )
        if self.path.stat().st_size > MAX_BYTES:
            raise too_large
        text = io.BytesIO()
        try:
            with (
                gzip.open(self.path) if self.path.suffix == ".gz" else self.path.open("rb") as file
            ):
                text.write(b"\n" + file.read(len(BOM_UTF8)).removeprefix(BOM_UTF8))
                while piece := file.read(_PIECE_BYTES):
                    text.write(piece)
                    if text.tell() > MAX_BYTES:
                        raise too_large
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise NnrwError(f"{self.path}: is cut short or damaged ({error})") from error
        return text.getvalue()

    @property
    def size(self) -> int:
        """In bytes, unpacked."""
        return len(self._text)

    def __contains__(self, path: str) -> bool:
        return path in self.spans

    def weight_names(self) -> list[str]:
        """Return the weight streams in file order. The unbracketed nominal's name is empty."""
        return self._names[1]

    def plain_paths(self) -> list[str]:
        """Return the paths without their weight's name, in file order."""
        return self._names[0]

    @cached_property
    def _names(self) -> list[list[str]]:
        parts = zip(*map(split_weight, self.spans), strict=True)
        return [list(dict.fromkeys(names)) for names in parts]

    def is_bands(self) -> bool:
        """Whether `nnrw predict` wrote the file."""
        mark = "\n{}: {}".format(*BANDS_MARK).encode()
        return self._text.find(mark, *next(iter(self.spans.values()))) >= 0

    def scaled_by(self, path: str) -> float | None:
        """Return the factor that `finalize` applied, if it is annotated, without parsing bins."""
        found = _SCALED_BY.search(self._text, *self.spans[path])
        return float(found[1]) if found else None

    def is_counter(self, path: str) -> bool:
        return "COUNTER" in self.type_of(path)

    def counter(self, path: str) -> tuple[float, float, float]:
        """Return a counter's sumW, sumW2 and numEntries. `nnrw run` has to do without YODA."""
        lines = self._text[slice(*self.spans[path])].splitlines()[:-1]
        rows = [row for line in lines if (row := line.partition(b"#")[0].split())]
        try:
            sumw, sumw2, entries = map(float, rows[-1])
        except ValueError:
            raise NnrwError(f"{self.path}: {path} lacks its sumW, sumW2 and numEntries") from None
        return sumw, sumw2, entries

    def type_of(self, path: str) -> str:
        """Return the type as the file spells it, such as `YODA_COUNTER_V3`."""
        begin = _MARKER.match(self._text, self.spans[path][0])
        return begin[2].decode(errors="replace") if begin else ""

    def count_bins(self, path: str) -> int:
        """Count the rows under the column headings, without parsing them."""
        start, stop = self.spans[path]
        end = self._text.rindex(b"\n", start, stop)
        return self._text.count(b"\n", max(start, self._text.rfind(b"\n#", start, end)) + 1, end)

    def renamed(self, path: str, name: str) -> bytes:
        """Return an object's text under another path, without its annotations."""
        body = self._block(path, annotated=False).split(b"\n", 2)[2]
        body = _PATH_ANNOTATION.sub(b"", b"\n" + body)
        return f"BEGIN {self.type_of(path)} {name}\nPath: {name}".encode() + body + b"\n\n"

    def _block(self, path: str, annotated: bool) -> bytes:
        start, stop = self.spans[path]
        if annotated or (data := self._text.find(b"\n---", start, stop)) < 0:
            return self._text[start:stop]
        return self._text[start : self._text.index(b"\n", start + 1)] + self._text[data:stop]

    def have_same_data(self, paths: Sequence[str]) -> bool:
        """Whether the objects differ in no more than their annotations, as empty ones do."""

        def data(path: str) -> tuple[str, bytes]:
            return self.type_of(path), self._block(path, annotated=False).split(b"\n", 2)[2]

        first = data(paths[0])
        return all(data(path) == first for path in paths[1:])

    def objects(self, paths: Iterable[str], annotated: bool = True) -> list[Any]:
        """Parse these objects with the YODA library, which spends half its time on annotations."""
        paths = list(paths)
        size = sum(self.spans[path][1] - self.spans[path][0] for path in paths)
        # A bin takes at least two bytes, so small objects need no counting.
        bins = sum(map(self.count_bins, paths)) if size > 2 * MAX_PARSED_BINS else 0
        if size > MAX_PARSED_BYTES or bins > MAX_PARSED_BINS:
            raise NnrwError(
                f"{self.path}: {paths[0]} exceeds the limit for one histogram in all its weights, "
                f"of {MAX_PARSED_BINS:,} bins or {MAX_PARSED_BYTES >> 20} MB"
            )
        text = b"".join(self._block(path, annotated) for path in paths)
        # YODA writes weight names into YAML unquoted, and can't read back one that holds ": ".
        text = _PATH_ANNOTATION.sub(b"\nPath: /", text)
        library = yoda_library()
        try:
            parsed = library.readYODA(io.StringIO(text.decode(errors="replace") + "\n"), False)
        except Exception as error:  # the library's exceptions share no base class
            cause = " ".join(str(error).split())[:200]
            raise NnrwError(f"{self.path}: YODA can't read {paths[0]}: {cause}") from error
        if len(parsed) != len(paths):
            raise NnrwError(f"{self.path}: YODA does not know the type of {paths[0]}")
        return list(parsed)
