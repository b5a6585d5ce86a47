"""YAML as people edit it: `1e-3` is a number, and a repeated key is an error."""

import re
from pathlib import Path
from typing import Any

import yaml

from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike

MAX_BYTES = 64 << 20
"""Room for a couplings file with the most variations, at the usual 60 values each, many times."""


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.YAMLError(
                        f"the key {key.value!r} is repeated on line {key.start_mark.line + 1}"
                    )
                seen.add(key.value)
                if key.value != "<<":  # a key such as `0.50` or `no` is a label, to keep as typed
                    key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


class Dumper(yaml.CSafeDumper):
    """Quotes the text that `read_yaml` would take for a number."""


# PyYAML follows YAML 1.1, where an exponent needs both a dot and a sign.
for _class in _Loader, Dumper:
    _class.add_implicit_resolver(
        "tag:yaml.org,2002:float",
        re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"),
        list("-+.0123456789"),
    )


def read_yaml(path: PathLike) -> dict[Any, Any]:
    """Read a file that holds a YAML mapping. Nothing in it is ever executed."""
    path = Path(path)
    if not path.is_file():
        raise NnrwError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise NnrwError(f"{path}: is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        with path.open("rb") as stream:
            content = yaml.load(stream, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise NnrwError(f"{path}: is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise NnrwError(f"{path}: should hold `key: value` lines")
    return content
