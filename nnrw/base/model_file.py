"""The model file: a zip of `header.json` and one `.npy` per array, with no pickle."""

import json
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from nnrw import __version__
from nnrw.base.errors import NnrwError
from nnrw.base.output import Kind, PathLike, check_input, replacing
from nnrw.base.schema import checked

MAX_BYTES = 2 << 30
"""Room for the largest networks that training makes, and loadable in 4 GB of memory."""
MAX_HEADER_BYTES = 64 << 20
"""Parsed JSON can take over ten times the memory of its text."""

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]
T = TypeVar("T")


class _Unsupported(Exception):
    """The file may be sound, but is not for this reader."""


class _Identity(msgspec.Struct):
    format: Annotated[int, msgspec.Meta(ge=1)]
    kind: str
    nnrw: str


@dataclass(frozen=True)
class ModelKind:
    """A kind of model, with format versions of its own."""

    name: str
    migrations: Sequence[Callable[[Header, Arrays], None]] = ()
    """Each brings the content to the next format, starting from format 1."""

    @property
    def format(self) -> int:
        return 1 + len(self.migrations)

    @property
    def output(self) -> Kind:
        """The kind of output that such a model is."""

        def recognises(file: Path) -> bool:
            with zipfile.ZipFile(file) as archive:
                return msgspec.convert(_read_header(archive), _Identity).kind == self.name

        return Kind(f"a {self.name} model", recognises)


def write_model_file(
    path: PathLike, kind: ModelKind, header: Header, arrays: Arrays, force: bool = False
) -> None:
    """Store a model of this `kind`. The same model always gives the same bytes."""
    header = {"format": kind.format, "kind": kind.name, "nnrw": __version__, **header}
    with (
        replacing(path, kind.output, force) as draft,
        zipfile.ZipFile(draft, "w") as archive,
    ):
        archive.writestr(zipfile.ZipInfo("header.json"), json.dumps(header))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_model_file(
    path: PathLike, builders: Mapping[ModelKind, Callable[[Header, Arrays], T]]
) -> T:
    """Open a model with the builder for its kind. A builder that trips means a damaged file."""
    check_input(path, "model file")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise _Unsupported(f"unpacks to more than the limit of {MAX_BYTES >> 30} GB")
            header = _read_header(archive)
            identity = checked(header, _Identity)
            if not (kind := next((one for one in builders if one.name == identity.kind), None)):
                wanted = " or ".join(one.name for one in builders)
                raise _Unsupported(f"is a {identity.kind} model, not a {wanted} model")
            if identity.format > kind.format:
                raise _Unsupported(
                    f"has model format {identity.format}, and this nnrw reads up to "
                    f"{kind.format}; upgrade nnrw"
                )
            arrays = {
                name.removesuffix(".npy"): _read_array(archive, name)
                for name in archive.namelist()
                if name.endswith(".npy")
            }
        for migrate in kind.migrations[identity.format - 1 :]:
            migrate(header, arrays)
        return builders[kind](header, arrays)
    except MemoryError:
        raise NnrwError(f"{path}: does not fit in the memory, or is damaged") from None
    except _Unsupported as refusal:
        raise NnrwError(f"{path}: {refusal}") from None
    except Exception as error:  # a flipped bit can surface from zipfile, zlib, json or numpy
        raise NnrwError(f"{path}: is damaged or not an nnrw model ({error})") from error


def _read_header(archive: zipfile.ZipFile) -> Any:
    if archive.getinfo("header.json").file_size > MAX_HEADER_BYTES:
        raise _Unsupported(f"its header is above the limit of {MAX_HEADER_BYTES >> 20} MB")
    return json.loads(archive.read("header.json"))


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        return np.lib.format.read_array(member, allow_pickle=False)
