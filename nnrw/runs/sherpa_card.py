"""Sherpa 3's YAML cards and Sherpa 2.2's Run.dat, read as settings with one spelling each."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from nnrw.base.errors import NnrwError
from nnrw.base.yaml_file import read_yaml

CARD_NAMES = {2: "Run.dat", 3: "Sherpa.yaml"}
"""By Sherpa's major version."""
MAX_BYTES = 1 << 20
"""Real cards have a few kilobytes."""
MAX_VALUES = 100_000
"""Aliases let a tiny YAML file hold any number of values."""

_SWITCHES = dict.fromkeys(["true", "on", "yes"], "1")
_SWITCHES |= dict.fromkeys(["false", "off", "no", "none"], "0")
_PER_BEAM = {"BEAMS": "BEAM_", "BEAM_ENERGIES": "BEAM_ENERGY_"}

Pairs = Iterator[tuple[str, str]]


def yaml_content(path: Path) -> dict[str, Any]:
    """Return a Sherpa 3 card. Every value stays text, because Sherpa's `Off` is not YAML's."""
    _check_size(path)
    read_yaml(path)
    try:
        content = yaml.load(path.read_bytes(), yaml.CBaseLoader)
        too_many = any(islice(_leaves("", content), MAX_VALUES, None))
    except yaml.constructor.ConstructorError:  # an alias within itself
        too_many = True
    if too_many:
        raise NnrwError(f"{path}: holds more than the limit of {MAX_VALUES:,} values")
    return {key: value for key, value in content.items() if value != ""}


def dat_statements(path: Path) -> list[str]:
    """Return a Sherpa 2.2 card's statements and section marks, without comments."""
    _check_size(path)
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"(?m)(#|!|^[ \t]*%).*", "", text))
    text = re.sub(r"\(\w+\)\{|\}\(\w+\)", r"\n\g<0>\n", text)
    lines = [" ".join(line.split()) for line in re.split(r"[;\n]", text) if line.strip()]
    if "(run){" not in lines or "}(run)" not in lines:
        raise NnrwError(f"{path}: has no (run){{ ... }}(run) section, as a Sherpa 2.2 card has")
    return lines


def card_settings(path: Path, major: int) -> dict[str, str]:
    """Return all that a card sets. Nested names are joined as Sherpa 3 does: `SHOWER:FS_PT2MIN`."""
    if major == 3:
        content = yaml_content(path)
        tags = content.pop("TAGS", None)
        pairs = _leaves("", content)
        tags = dict(_leaves("", tags)) if isinstance(tags, dict) else {}
    else:
        lines = dat_statements(path)
        tags = dict(re.split(" ?:= ?", line, maxsplit=1) for line in lines if ":=" in line)
        pairs = _dat_pairs(line for line in lines if ":=" not in line)
    # A tag is written $(NAME), and in Sherpa 2.2 also bare.
    tag = re.compile(r"\$\((\w+)\)" + r"|([^\W\d]\w*)" * (major == 2))
    inner = {found[1] or found[0] for value in tags.values() for found in tag.finditer(value)}
    values = {f"TAGS:{name}": [tags[name]] for name in inner & tags.keys()}
    for pair in pairs:
        key, value = (tag.sub(lambda m: tags.get(m[1] or m[0], m[0]), text) for text in pair)
        values.setdefault(key, []).append(value)
    return spelled_once({key: " ".join(parts) for key, parts in values.items()})


def spelled_once(settings: dict[str, str]) -> dict[str, str]:
    """Give each number, switch and list one spelling, and each beam settings of its own."""
    result: dict[str, str] = {}
    for key, value in settings.items():
        words = [_word(word) for word in re.findall(r"[^\s,()]+|[()]", value)]
        if key in _PER_BEAM and words:
            for beam, word in ("1", words[0]), ("2", words[-1]):
                result.setdefault(_PER_BEAM[key] + beam, word)
        elif words:
            result[key] = " ".join(words)
    return result


def _word(word: str) -> str:
    try:
        return f"{float(word):.10g}"
    except ValueError:
        return _SWITCHES.get(word.lower(), word)


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise NnrwError(f"{path}: is larger than the limit of {MAX_BYTES >> 20} MB")


def _leaves(key: str, content: Any) -> Pairs:
    if isinstance(content, dict):
        for name, item in content.items():
            yield from _leaves(f"{key}:" * bool(key) + " ".join(name.split()), item)
    elif isinstance(content, list):
        for index, item in enumerate(content):
            if isinstance(item, dict):  # such as a process, whose name is a key
                yield f"{key}:{index}", " ".join(sorted(item))
            yield from _leaves(f"{key}:{index}" if isinstance(item, dict) else key, item)
    else:
        yield key, content


def _dat_pairs(lines: Iterable[str]) -> Pairs:
    section, processes = "", 0
    plain: dict[str, str] = {}
    overriding: dict[str, str] = {}
    for line in lines:
        key, value = [*re.split(" ?= ?| ", line, maxsplit=1), ""][:2]
        if mark := re.fullmatch(r"\((\w+)\)\{|\}\(\w+\)", line):
            section = mark[1] or ""
        elif section == "processes":
            processes += key == "Process"
            if key != "End":
                yield f"Process {processes}" + f":{key}" * (key != "Process"), value
        elif section in ("selector", "analysis"):
            yield f"({section})", line
        elif section:
            (overriding if section == "run" else plain)[key] = value
    yield from (plain | overriding).items()
